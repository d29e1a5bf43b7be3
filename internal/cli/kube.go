package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/run/kube"
)

// A kubeCommand holds the flags of kube.
type kubeCommand struct {
	*app
	profile *profileFlags
	options kube.Options
	startAt string
}

func newKubeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kube [PROFILE] --shards N --image IMAGE",
		Short: "Print the Kubernetes manifests for a run in shards",
		Long: `Kube prints a ConfigMap that holds the profile and its recordings, and an Indexed
Job that runs one shard in each pod. It talks to no cluster. Each pod logs its
result as one line, and "loadbot report -" merges the logs.

IMAGE must have loadbot as its entry point, and hold any plugin or client that the
profile starts.`,
		Example: `  loadbot kube big.yaml --shards 8 --image registry.example.com/loadbot:v1 \
    --target game.example.com:7777 --start-at 2m | kubectl apply -f -
  kubectl logs -l job-name=loadbot --tail=-1 | loadbot report -`,
	}
	c := &kubeCommand{app: a}
	flags, o := cmd.Flags(), &c.options
	flags.IntVar(&o.Shards, "shards", 0, "share the bots among `N` pods")
	flags.StringVar(&o.Image, "image", "", "the `IMAGE` that the pods run")
	flags.BoolVar(&o.WithServer, "with-server", false, "add a server and its UDP Service, and test that")
	flags.StringVar(&c.startAt, "start-at", "", "start all shards at this RFC 3339 `TIME`, or this long from now, such as 2m")
	flags.DurationVar(&o.Hold, "hold", 0, "keep each pod for this `TIME` after its shard, so that no autoscaler removes its result")
	flags.StringVar(&o.Name, "name", "loadbot", "the `NAME` of the Job and the ConfigMap")
	flags.StringVarP(&o.Namespace, "namespace", "n", "", "put the objects in this `NAMESPACE`; by default kubectl chooses")
	flags.StringVar(&o.Secret, "secret", "", "give pods the keys of the Secret `NAME` as variables")
	flags.StringVar(&o.CPU, "cpu", "", "request these `CORES` for each shard, in place of loadbot's estimate")
	flags.StringVar(&o.Memory, "memory", "", "request this `SIZE` for each shard, in place of loadbot's estimate")
	c.profile = a.profileFlags(cmd)
	for _, flag := range []string{"shards", "image"} {
		_ = cmd.MarkFlagRequired(flag) // fails only for an unknown flag
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		plan, err := c.plan(args)
		if err != nil {
			return badInput(err)
		}
		return c.printPlan(plan)
	}
	return cmd
}

func (c *kubeCommand) plan(args []string) (*kube.Plan, error) {
	errs := []error{c.options.Check()}
	if c.given("start-at") {
		var err error
		c.options.StartAt, err = parseStart(c.startAt, time.Now())
		errs = append(errs, err)
	}
	if c.options.WithServer {
		c.profile.ownServer = c.options.ServerAddress()
		if len(c.profile.targets) > 0 {
			errs = append(errs, errors.New("--with-server starts the target, so it cannot go with --target: leave one of them out"))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	c.profile.shards = c.options.Shards
	test, err := c.profile.prepare(args)
	if err != nil {
		return nil, err
	}
	return kube.NewPlan(test, c.options)
}

// parseStart reads a time to come, or how long it is until then.
func parseStart(text string, now time.Time) (time.Time, error) {
	start, err := time.Parse(time.RFC3339, text)
	if wait, waitErr := time.ParseDuration(text); waitErr == nil {
		start, err = now.Add(wait).Round(time.Second), nil
	}
	switch {
	case err != nil:
		return start, fmt.Errorf("--start-at: %s is not a time: write a wait such as 2m, or RFC 3339 with its zone, such as %s",
			units.Quote(text), now.Add(2*time.Minute).UTC().Format(time.RFC3339))
	case !start.After(now):
		return start, fmt.Errorf("--start-at: %s has passed: leave the pods time to start, as with --start-at 2m", units.Quote(text))
	}
	return start, nil
}

func (c *kubeCommand) printPlan(plan *kube.Plan) error {
	for _, warning := range plan.Warnings {
		c.warnf("%s", warning)
	}
	c.notef("each of %d pods runs up to %d bots, and requests %s of CPU and %s of memory", plan.Shards, plan.Bots, plan.Shard.CPU, plan.Shard.Memory)
	when := "ended"
	if plan.Hold > 0 {
		when = "turned ready"
	} else {
		c.notef("an autoscaler may remove a pod that has ended, and its result: if the cluster has one, add --hold 1h")
	}
	c.notef("when they have %s: %s logs -l job-name=%s --tail=-1 | %s report -", when, plan.Kubectl(), plan.Name, programName())
	list, listErr := plan.List()
	text, err := plan.YAML()
	if err := cmp.Or(listErr, err); err != nil {
		return err
	}
	return c.print(list, string(text))
}
