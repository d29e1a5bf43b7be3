package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// PoolMax bounds the results that are held at once, to be pooled.
const PoolMax = 1000

// errPartial ends the seeds, since one partial run makes the pool so too.
var errPartial = errors.New("partial")

// A seedError is why a trial gave no whole result.
type seedError struct {
	error
	trial Trial
}

func (e seedError) Unwrap() error { return e.error }

// Pool runs the profile on some seeds, and pools the results. When ctx ends
// first, or a later seed cannot be run, it pools what there is, as partial.
func (r *Runner) Pool(ctx context.Context, seeds finding.Seeds, progress func(done, total int)) (*result.Result, error) {
	meter := run.StartMeter()
	trials := make([]Trial, seeds.Count)
	for i := range trials {
		trials[i].Seed = seeds.First + uint64(i)
	}
	var runs []*result.Result
	err := r.Each(ctx, trials, func(i int, res *result.Result, err error) error {
		if err != nil {
			return seedError{err, trials[i]}
		}
		runs = append(runs, res)
		progress(len(runs), len(trials))
		if res.Partial {
			return errPartial
		}
		return nil
	})
	switch {
	case len(runs) == 0:
		return nil, cmp.Or(err, ctx.Err())
	case len(runs) < len(trials):
		runs[0].Partial = true // A seed that is stopped while it is set up leaves no result to say so.
	}
	failed, hasFailed := errors.AsType[seedError](err)
	pool, err := result.Pool(runs, func(pool *result.Result, rules []string) error {
		if hasFailed && ctx.Err() == nil {
			pool.Run.Faults = append(pool.Run.Faults, fmt.Sprintf("%v could not be run: %v", failed.trial, failed))
		}
		return rule.Judge(pool, rules)
	})
	if err != nil {
		return nil, fmt.Errorf("pool the seeds: %w", err)
	}
	// Runs that overlap have each measured the whole process.
	botTicks := pool.Cost.BotTicks
	pool.Cost = meter.CostWith(result.ProgramCost{MaxRSSBytes: pool.Cost.Programs.MaxRSSBytes})
	pool.Cost.BotTicks = botTicks
	return pool, nil
}
