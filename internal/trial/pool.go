package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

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
	runner, begun := *r, &begunSeeds{meter: meter, latest: map[uint64]*result.Result{}, keep: r.KeepPool}
	if r.KeepPool != nil {
		runner.Options.Interim = append(slices.Clip(r.Options.Interim), func(i *run.Interim) { begun.note(i.Result) })
	}
	var runs []*result.Result
	err := runner.Each(ctx, trials, func(i int, res *result.Result, err error) error {
		if err != nil {
			return seedError{err, trials[i]}
		}
		runs = append(runs, res)
		begun.note(res)
		progress(len(runs), len(trials))
		if res.Partial {
			return errPartial
		}
		return nil
	})
	if len(runs) == 0 {
		return nil, cmp.Or(err, ctx.Err())
	}
	failed, hasFailed := errors.AsType[seedError](err)
	return pool(runs, meter, func(sum *result.Result) {
		// A seed that is stopped while it is set up leaves no result to say so.
		sum.Partial = sum.Partial || len(runs) < len(trials)
		if hasFailed && ctx.Err() == nil {
			sum.Run.Faults = append(sum.Run.Faults, fmt.Sprintf("%v could not be run: %v", failed.trial, failed))
		}
	})
}

// pool lets amend say more of the sum before it is judged.
func pool(runs []*result.Result, meter run.Meter, amend func(sum *result.Result)) (*result.Result, error) {
	sum, err := result.Pool(runs, func(sum *result.Result, rules []string) error {
		amend(sum)
		return rule.Judge(sum, rules)
	})
	if err != nil {
		return nil, fmt.Errorf("pool the seeds: %w", err)
	}
	// Runs that overlap have each measured the whole process.
	botTicks := sum.Cost.BotTicks
	sum.Cost = meter.CostWith(result.ProgramCost{MaxRSSBytes: sum.Cost.Programs.MaxRSSBytes})
	sum.Cost.BotTicks = botTicks
	return sum, nil
}

// begunSeeds holds the newest result of each seed, finished or not, for checkpoints.
type begunSeeds struct {
	meter run.Meter
	keep  func(sofar func() (*result.Result, error))

	mu     sync.Mutex
	latest map[uint64]*result.Result
}

func (b *begunSeeds) note(res *result.Result) {
	if b.keep == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if res.Run.Elapsed > 0 {
		b.latest[res.Run.Seed] = res
	}
	runs := slices.Collect(maps.Values(b.latest))
	if len(runs) == 0 {
		runs = append(runs, res) // A seed that is being set up is better than no checkpoint.
	}
	b.keep(func() (*result.Result, error) {
		return pool(runs, b.meter, func(sum *result.Result) { sum.Partial, sum.Run.Interim = true, true })
	})
}
