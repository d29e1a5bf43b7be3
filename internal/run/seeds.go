package run

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/profiles"
)

// seedsMax bounds the results that are held at once, to be pooled.
const seedsMax = 1000

// CheckSeeds tells whether RunSeeds can run so many.
func (t *Test) CheckSeeds(n int) error {
	switch {
	case n < 1 || n > seedsMax:
		return fmt.Errorf("%d is out of range: pool from 1 to %d seeds", n, seedsMax)
	case t.CheckVirtual() != nil:
		return errors.New("seeds are pooled on the virtual clock, which needs the driver's own server and no target")
	case t.profile.Clock != profiles.Virtual:
		return errors.New("seeds are pooled on the virtual clock: add --clock virtual")
	}
	return nil
}

// RunSeeds runs the test with n seeds, counting up from the profile's, and
// pools the results. When ctx ends first, it pools what there is, as partial.
func (t *Test) RunSeeds(ctx context.Context, n int, options Options) (*result.Result, error) {
	if err := t.CheckSeeds(n); err != nil {
		return nil, &SetupError{err}
	}
	meter := StartMeter()
	atOnce := min(options.workers(), n)
	each := Options{Version: options.Version, Workers: options.workers() / atOnce, Profiler: options.Profiler, PluginLog: options.PluginLog}

	finished := make(chan *result.Result)
	var err error
	go func() {
		defer close(finished)
		err = t.eachSeed(ctx, n, atOnce, each, finished)
	}()
	var runs []*result.Result
	for res := range finished {
		runs = append(runs, res)
		if options.SeedsDone != nil {
			options.SeedsDone(len(runs), n)
		}
	}
	if len(runs) == 0 || err != nil && ctx.Err() == nil {
		return nil, err
	}

	if len(runs) < n {
		runs[0].Partial = true // A seed that is stopped while it is set up leaves no result to say so.
	}
	pool, err := result.Pool(runs, rule.Judge)
	if err != nil {
		return nil, err
	}
	// Runs that overlap have each measured the whole process.
	botTicks := pool.Cost.BotTicks
	pool.Cost = meter.Cost()
	pool.Cost.BotTicks = botTicks
	return pool, nil
}

// eachSeed runs the seeds until one is partial, which makes the pool so too.
func (t *Test) eachSeed(ctx context.Context, n, atOnce int, options Options, finished chan<- *result.Result) error {
	runs, failed := errgroup.WithContext(context.Background())
	runs.SetLimit(atOnce)
	errPartial := errors.New("partial")
	for i := 0; i < n && failed.Err() == nil; i++ {
		runs.Go(func() error {
			seeded := *t.profile
			seeded.Seed += uint64(i)
			test, err := prepare(seeded, t.driverGame)
			if err != nil {
				return err
			}
			res, err := test.Run(ctx, options)
			if err != nil {
				return err
			}
			if finished <- res; res.Partial {
				return errPartial
			}
			return nil
		})
	}
	if err := runs.Wait(); !errors.Is(err, errPartial) {
		return err
	}
	return nil
}
