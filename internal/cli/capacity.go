package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/trial"
	"github.com/loadbot-project/loadbot/internal/trial/capacity"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// A capacityCommand holds the flags of capacity.
type capacityCommand struct {
	*app
	profile *profileFlags

	maxBots    int
	resolution string
	figures    []string
}

func newCapacityCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capacity [PROFILE]",
		Short: "Find the most bots that still pass",
		Long: `Capacity runs the profile, doubles its bots until a run does not pass, and then
bisects. It repeats a step that is in doubt, and says whether the server or the
tester gave out. Unless you give thresholds, under 1% of ticks may overrun, and
no bot may fail or drop.

It exits with 0 if some count passed, and 99 if even one bot fails.`,
		Example: `  loadbot capacity --duration 10s
  loadbot capacity --target 127.0.0.1:7777 --threshold 'tick_time.p99 < 4ms'`,
	}
	c := &capacityCommand{app: a}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&c.maxBots, "max-bots", 10_000, "try no more than `N` bots")
	flags.StringVar(&c.resolution, "resolution", "2%", "stop once the limit is known to within this `SHARE`")
	flags.StringArrayVar(&c.figures, "figure", nil, "add a column for this `FIGURE`; repeatable")
	a.outFlag(cmd)
	cmd.PreRunE = a.retireOut
	c.profile = a.profileFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) }
	return cmd
}

func (c *capacityCommand) run(ctx context.Context, args []string) error {
	resolution, err := parsePercentFlag("resolution", c.resolution)
	if err != nil {
		return err
	}
	if c.maxBots < 1 || c.maxBots > profiles.MaxBots {
		return badInput(fmt.Errorf("--max-bots must be from 1 to %s, the limit for one process", units.Number(profiles.MaxBots)))
	}
	test, err := c.prepare(args)
	if err != nil {
		return err
	}
	request, notes, err := capacity.Plan(test, c.maxBots, c.figures)
	if err != nil {
		return badInput(err)
	}
	if err := c.prepareOut(); err != nil {
		return err
	}
	p := test.Profile()
	runner := trial.Over(p, c.drivers, c.runOptions())
	request.Resolution = resolution
	request.Run = func(ctx context.Context, bots int) (*result.Result, error) {
		step, err := runner.Prepare(trial.Trial{Settings: []string{fmt.Sprint("bots=", bots)}, Seed: p.Seed})
		if err != nil {
			return nil, err
		}
		return c.play(ctx, step.Run, runner.Options)
	}
	request.Finished = func(bots int, a finding.Attempt) { c.notef("%s", report.Attempt(bots, a, c.stderr.theme())) }

	found, err := capacity.Find(ctx, request)
	switch {
	case errors.Is(err, capacity.ErrInvalid):
		err = withExit(exitInvalid, err)
	case err != nil && len(found.Steps) == 0 && ctx.Err() == nil:
		return runError(err)
	}
	c.notef("")
	var profileErr error
	found.Version, found.Name, found.Notes = runner.Options.Version, p.Name, append(found.Notes, notes...)
	found.Profile, profileErr = json.Marshal(p)
	return c.presentDocument(report.Capacity(found), errors.Join(err, profileErr))
}

// prepare adds the usual rule, unless the user has chosen rules. Those of the
// default profile are no choice of theirs.
func (c *capacityCommand) prepare(args []string) (*run.Test, error) {
	test, err := c.profile.prepare(args)
	if err != nil {
		return nil, err
	}
	p := test.Profile()
	usual, err := profiles.Load(profiles.Request{})
	if err != nil {
		return nil, err
	}
	chosen := slices.ContainsFunc(p.Thresholds, func(t profiles.Threshold) bool { return !slices.Contains(usual.Thresholds, t) })
	if _, unmeasured := test.Layout().ParseRule(finding.UsualRule); chosen || unmeasured != nil {
		return test, nil //nolint:nilerr // Where ticks are not timed, the rule is left out.
	}
	if p, err = p.With(fmt.Sprintf("thresholds.%d=%s", len(p.Thresholds), finding.UsualRule)); err != nil {
		return nil, badInput(err)
	}
	return c.prepareTest(p)
}
