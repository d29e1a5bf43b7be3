package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
	"github.com/loadbot-project/loadbot/internal/trial/tune"
)

// realSeeds is the default on the real clock, where each run takes its whole duration.
const realSeeds = 5

// A tuneCommand holds the flags of tune.
type tuneCommand struct {
	*app
	profile *profileFlags

	vary, figures      []string
	minimise, maximise string
	seeds              int
}

func newTuneCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tune [PROFILE] --vary KEY=A,B,...",
		Short: "Sweep settings over many seeds, and recommend one",
		Long: `Tune runs every combination of the --vary values on the same seeds. Of those
that pass the thresholds, it recommends the one with the fewest corrections. It
confirms that one on fresh seeds, and names any others that are too close to tell
apart. It uses the virtual clock and all cores where it can.

It exits with 0 for a recommendation, and 99 if nothing passes.`,
		Example: `  loadbot tune storm --vary client.buffer_decay=0.5,1,2,4 \
    --vary client.max_dilation=1%..5%/2% \
    --threshold 'input_queue_delay.mean < 60ms'
  loadbot tune spikes --vary client.pacer=decay,adaptive \
    --minimise inputs_repeated.ratio --figure input_latency.p99`,
	}
	c := &tuneCommand{app: a}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&c.vary, "vary", nil, "try each value in `KEY=A,B,C` or KEY=A..B/STEP; repeatable")
	flags.IntVar(&c.seeds, "seeds", 20, "run each candidate on `N` seeds; on the real clock the default is 5")
	flags.StringVar(&c.minimise, "minimise", "", "recommend the least of this `FIGURE` (default corrections.rate)")
	flags.StringVar(&c.maximise, "maximise", "", "recommend the most of this `FIGURE` instead")
	flags.StringArrayVar(&c.figures, "figure", nil, "add a column for this `FIGURE`; repeatable")
	cmd.MarkFlagsMutuallyExclusive("minimise", "maximise")
	a.outFlag(cmd)
	cmd.PreRunE = a.retireOut
	c.profile = a.profileFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) }
	return cmd
}

func (c *tuneCommand) run(ctx context.Context, args []string) error {
	axes, err := tune.ParseAxes(c.vary)
	if err != nil {
		return badInput(err)
	}
	base, runner, err := c.profile.trials(args)
	if err != nil {
		return err
	}
	if runner.Real && !c.given("seeds") {
		c.seeds = realSeeds
	}
	plan, err := tune.NewPlan(ctx, runner, tune.Request{
		Axes: axes, Seeds: finding.Seeds{First: base.Seed, Count: c.seeds},
		Objective: finding.Objective{Figure: cmp.Or(c.maximise, c.minimise), Maximise: c.maximise != ""}, Figures: c.figures,
	})
	if err != nil {
		return badInput(err)
	}
	if err := c.prepareOut(); err != nil {
		return err
	}

	runs, playing := plan.Size()
	c.announceRuns(runner, runs, playing)
	document := func(sweep *finding.Sweep) (*report.Document, error) {
		sweep.Version = runner.Options.Version
		err := tune.Describe(sweep, base)
		return report.Sweep(sweep, c.verbose), err
	}
	checkpoints := c.startCheckpoints()
	plan.Keep = func(sofar func() *finding.Sweep) {
		checkpoints.offer(func() ([]report.File, error) {
			d, err := document(sofar())
			return d.Files(), err
		})
	}
	progress, stop := c.progress()
	sweep, err := plan.Run(ctx, progress.Counter("runs"))
	checkpoints.stop()
	stop()
	if err != nil && len(sweep.Candidates) == 0 {
		return runError(err)
	}
	d, describeErr := document(sweep)
	return c.presentDocument(d, errors.Join(runError(err), describeErr))
}
