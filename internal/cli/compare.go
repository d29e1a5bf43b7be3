package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/report"
	"github.com/loadbot-project/loadbot/internal/trial/compare"
)

func newCompareCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Set two results side by side, and fail on a regression",
		Long: `Compare fails when a figure has got worse by more than the tolerance, and by more
than the noise. Make both results with "run --seeds", so that the noise is known.

Unless --figure names others, it checks what players feel: corrections, repeated
inputs, queue delay, denied hits, lost bots, stalls, gaps between packets and
reconnects. It also checks your game's own metrics that have the role "gate".

OLD and NEW are each a result.json, a folder that --out wrote, or "-" for
standard input. It exits with 99 for a regression.`,
		Example: `  loadbot run ci --seeds 20 --json > baseline.json
  loadbot run ci --seeds 20 --out results
  loadbot compare baseline.json results`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("name two results, the old and then the new, not %d", len(args))
			}
			return nil
		},
	}
	var options compare.Options
	tolerance := cmd.Flags().String("tolerance", "10%", "allow a figure to get worse by this `SHARE` of its old value")
	cmd.Flags().StringArrayVar(&options.Figures, "figure", nil, "check this `FIGURE` in place of the usual ones; repeatable")
	a.outFlag(cmd)
	cmd.PreRunE = a.retireOut
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if options.Tolerance, err = parsePercentFlag("tolerance", *tolerance); err != nil {
			return err
		}
		comparison, err := untilInterrupted(cmd.Context(), func() (*compare.Comparison, error) { return a.compare(args, options) })
		if err != nil {
			return badInput(err)
		}
		if err := a.prepareOut(); err != nil {
			return err
		}
		return a.presentDocument(report.Comparison(comparison, a.verbose), nil)
	}
	return cmd
}

func (a *app) compare(args []string, options compare.Options) (*compare.Comparison, error) {
	if args[0] == "-" && args[1] == "-" {
		return nil, errors.New("only one of the two results can come from standard input")
	}
	old, oldErr := a.readOneResult(args[0])
	current, err := a.readOneResult(args[1])
	if err := errors.Join(oldErr, err); err != nil {
		return nil, err
	}
	return compare.Results(old, current, options)
}

func (a *app) readOneResult(arg string) (compare.Input, error) {
	in := compare.Input{Name: arg}
	if arg == "-" {
		in.Name = "standard input"
	}
	results, err := a.readResults([]string{arg})
	if err != nil {
		return in, err
	}
	if len(results) > 1 {
		return in, fmt.Errorf("%s holds %d results: if they are shards, merge them with `loadbot report --json`", in.Name, len(results))
	}
	in.Result = results[0]
	return in, nil
}

func parsePercentFlag(flag, text string) (float64, error) {
	share, err := units.ParsePercent(text)
	if err == nil && share < 0 {
		err = fmt.Errorf("%s is negative: use 0%% or more", units.Quote(text))
	}
	if err != nil {
		return 0, badInput(fmt.Errorf("--%s: %w", flag, err))
	}
	return share, nil
}
