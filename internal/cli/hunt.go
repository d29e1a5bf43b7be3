package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
	"github.com/loadbot-project/loadbot/internal/trial/hunt"
)

// A huntCommand holds the flags of hunt.
type huntCommand struct {
	*app
	profile *profileFlags

	within []string
	runs   int
}

func newHuntCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hunt [PROFILE]",
		Short: "Find the mildest network that breaks a rule",
		Long: `Hunt finds out how bad the network may get before a rule breaks. It first finds
the limit of each setting by itself, and then tries combinations of milder
values. With --out, it saves the simplest failure as a short profile.

KEY is rtt, jitter, loss, rate, outage, spike or any profile key. With --within,
only those keys vary. Otherwise it tries the trouble that players commonly meet.

It exits with 99 if it finds a failure, and 0 if not.`,
		Example: `  loadbot hunt ci --out hunted
  loadbot hunt ci --within rtt=20ms..400ms --within outage=0..2s`,
	}
	c := &huntCommand{app: a}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&c.within, "within", nil, "vary one key over a range, given as `KEY=LOW..HIGH`; repeatable")
	flags.IntVar(&c.runs, "runs", hunt.VirtualRuns, "do at most `N` runs; on the real clock the default is 60")
	a.outFlag(cmd)
	cmd.PreRunE = a.retireOut
	c.profile = a.profileFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) }
	return cmd
}

func (c *huntCommand) run(ctx context.Context, args []string) error {
	base, runner, err := c.profile.trials(args)
	if err != nil {
		return err
	}
	if runner.Real && !c.given("runs") {
		c.runs = hunt.RealRuns
	}
	plan, err := hunt.NewPlan(base, runner, c.within, c.runs)
	if err != nil {
		return badInput(err)
	}
	if err := c.prepareOut(hunt.ProfileName); err != nil {
		return err
	}
	var bounds []string
	for _, b := range plan.Bounds() {
		bounds = append(bounds, b.String())
	}
	c.notef("hunting within %s", strings.Join(bounds, " "))
	c.announceRuns(runner, c.runs, time.Duration(c.runs)*base.Duration)

	describe := func(found *finding.Hunt) (err error) {
		found.Version = runner.Options.Version
		found.Profile, err = json.Marshal(base)
		if err != nil || found.Found == nil {
			return err
		}
		text, err := hunt.Profile(base, found.Found, cmp.Or(c.out, "."))
		found.Found.Profile = string(text)
		return err
	}
	checkpoints := c.startCheckpoints()
	plan.Keep = func(sofar func() *finding.Hunt) {
		checkpoints.offer(func() ([]report.File, error) {
			found := sofar()
			err := describe(found)
			return report.Hunt(found, shell.Command{}).Files(), err
		})
	}
	progress, stop := c.progress()
	found, err := plan.Run(ctx, progress.Counter("runs at most"), func(news string) { c.notef("%s", news) })
	checkpoints.stop()
	stop()
	if err != nil {
		checkpoints.discard()
		return runError(err)
	}
	err = describe(found)
	again, saveErr := c.saveFailure(found.Found)
	c.notef("")
	return c.presentDocument(report.Hunt(found, again), errors.Join(err, saveErr))
}

// saveFailure writes a failure as a profile, and gives the command that runs it if there is a folder to save it in.
func (c *huntCommand) saveFailure(f *finding.Failure) (again shell.Command, err error) {
	path := filepath.Join(c.out, hunt.ProfileName)
	if f == nil {
		if _, err := os.Stat(path); err == nil && c.out != "" {
			c.warnf("%s is left as it was, and is not from this hunt", shell.Word(path))
		}
		return again, nil
	}
	if f.Profile == "" || c.out == "" {
		return again, nil
	}
	again = shell.Command{Program: programName(), Args: []string{shell.Path(path)}, Folder: shell.Absolute(".")}
	return again, c.save(report.Bytes(hunt.ProfileName, []byte(f.Profile)))
}
