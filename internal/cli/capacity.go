package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/trial"
	"github.com/loadbot-project/loadbot/internal/trial/capacity"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// rampResolution is as fine as short steps can tell.
const rampResolution = "5%"

// A capacityCommand holds the flags of capacity.
type capacityCommand struct {
	*app
	profile *profileFlags

	maxBots    int
	resolution string
	figures    []string

	ramp         bool
	hold, settle string
}

func newCapacityCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capacity [PROFILE]",
		Short: "Find the most bots that still pass",
		Long: `Capacity runs the profile, doubles its bots until a run does not pass, and then
bisects. It repeats a step that is in doubt, and says whether the server or the
tester gave out. Unless you give thresholds, under 1% of ticks may overrun, and
no bot may fail or drop.

With --ramp, it starts the server once, and adds bots to it step by step. That
is several times as quick, and also estimates what each player costs the server.

It exits with 0 if some count passed, and 99 if even one bot fails.`,
		Example: `  loadbot capacity --duration 10s
  loadbot capacity game.yaml --ramp
  loadbot capacity --target 127.0.0.1:7777 --threshold 'tick_time.p99 < 4ms'`,
	}
	c := &capacityCommand{app: a}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&c.maxBots, "max-bots", 10_000, "try no more than `N` bots")
	flags.StringVar(&c.resolution, "resolution", "2%", "stop once the limit is known to within this `SHARE`, or 5% with --ramp")
	flags.BoolVar(&c.ramp, "ramp", false, "add bots to one warm server in one run, in place of a run for each count")
	flags.StringVar(&c.hold, "hold", "", "with --ramp, judge each count for this `DURATION` (default an eighth of a run, and at least 2s)")
	flags.StringVar(&c.settle, "settle", "1s", "with --ramp, wait this `DURATION` after the bots have joined")
	flags.StringArrayVar(&c.figures, "figure", nil, "add a column for this `FIGURE`; repeatable")
	a.outFlag(cmd)
	cmd.PreRunE = a.retireOut
	c.profile = a.profileFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) }
	return cmd
}

func (c *capacityCommand) run(ctx context.Context, args []string) error {
	if c.ramp && !c.given("resolution") {
		c.resolution = rampResolution
	}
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
	plan, find := c.planRuns, capacity.Find
	if c.ramp || c.given("hold") || c.given("settle") {
		ramp, err := c.newRamp()
		if err != nil {
			return badInput(err)
		}
		plan, find = ramp.Plan, ramp.Find
	}
	request, notes, err := plan(test, c.maxBots, c.figures)
	if err != nil {
		return badInput(err)
	}
	if err := c.prepareOut(); err != nil {
		return err
	}
	p := test.Profile()
	collectSeldom(p)
	request.Resolution = resolution
	request.Finished = func(bots int, a finding.Attempt) { c.notef("%s", report.Attempt(bots, a, c.stderr.theme())) }
	profile, err := json.Marshal(p)
	if err != nil {
		return err
	}
	document := func(found *finding.Capacity) *report.Document {
		found.Version, found.Name, found.Profile, found.Notes = readBuild().Version, p.Name, profile, append(found.Notes, notes...)
		return report.Capacity(found)
	}
	checkpoints := c.startCheckpoints()
	request.Keep = func(sofar *finding.Capacity) {
		checkpoints.offer(func() ([]report.File, error) { return document(sofar).Files(), nil })
	}

	found, err := find(ctx, request)
	checkpoints.stop()
	switch {
	case errors.Is(err, capacity.ErrInvalid):
		err = withExit(exitInvalid, err)
	case err != nil && len(found.Steps) == 0 && ctx.Err() == nil:
		return runError(err)
	}
	c.notef("")
	return c.presentDocument(document(found), err)
}

// planRuns plans a search with a whole run for each count.
func (c *capacityCommand) planRuns(test *run.Test, maxBots int, figures []string) (capacity.Request, []string, error) {
	p := test.Profile()
	runner := trial.Over(p, c.drivers, c.runOptions())
	request, notes, err := capacity.Plan(test, maxBots, figures)
	request.Run = func(ctx context.Context, bots int) (*result.Result, error) {
		step, err := runner.Prepare(trial.Trial{Settings: []string{fmt.Sprint("bots=", bots)}, Seed: p.Seed})
		if err != nil {
			return nil, err
		}
		return c.play(ctx, step.Run, runner.Options)
	}
	return request, notes, err
}

func (c *capacityCommand) newRamp() (*capacity.Ramp, error) {
	if !c.ramp {
		return nil, errors.New("--hold and --settle time the steps of a ramp: add --ramp")
	}
	r := &capacity.Ramp{Prepare: c.prepareTest, Options: c.runOptions(), Doing: func(what string) { c.notef("  %s", what) }}
	r.Play = func(ctx context.Context, test *run.Test, options run.Options) (*result.Result, error) {
		progress, stop := c.follow(&options)
		defer stop()
		options.Progress = func(p record.Progress) {
			p.Duration = 0 // The search decides when the run ends.
			progress.Update(p)
		}
		return test.Run(ctx, options)
	}
	var err error
	if r.Settle, err = parseStepTime("settle", c.settle, 0); err == nil && c.hold != "" {
		r.Hold, err = parseStepTime("hold", c.hold, time.Second)
	}
	return r, err
}

func parseStepTime(flag, text string, least time.Duration) (time.Duration, error) {
	d, err := units.ParseDuration(text, 0)
	if err == nil && (d < least || d > time.Hour) {
		err = fmt.Errorf("%s is out of range: use from %s to 1h", units.Quote(text), units.FormatDuration(least))
	}
	if err != nil {
		return 0, fmt.Errorf("--%s: %w", flag, err)
	}
	return d, nil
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
