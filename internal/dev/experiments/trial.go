package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/run"
)

// A trial is a shipped profile, changed as by --set.
type trial struct {
	profile  string
	settings []string
}

func (t trial) with(settings ...string) trial {
	return trial{t.profile, slices.Concat(t.settings, settings)}
}

// run runs the trial once.
func (t trial) run(ctx context.Context) (*result.Result, error) {
	profile, err := profiles.Load(profiles.Request{Name: t.profile})
	if err != nil {
		return nil, err
	}
	if profile, err = profile.With(t.settings...); err != nil {
		return nil, err
	}
	test, err := run.Prepare(profile, drivers.Shipped())
	if err != nil {
		return nil, err
	}
	return test.Run(ctx, run.Options{Workers: 1})
}

// A spread is one figure's value for each seed.
type spread []float64

func (s spread) mean() float64 { return stat.Mean(s, nil) }

// format gives the mean, the range in brackets, and any published figure in parentheses.
func (s spread) format(decimals int, published string) string {
	text := fmt.Sprintf("%.*f [%.*f–%.*f]", decimals, s.mean(), decimals, slices.Min(s), decimals, slices.Max(s))
	if published != "" {
		text += " (" + published + ")"
	}
	return text
}

// measure runs the trial with the seeds from 1 on.
func (t trial) measure(ctx context.Context, seeds int, figures ...string) (map[string]spread, error) {
	spreads := map[string]spread{}
	for _, figure := range figures {
		spreads[figure] = make(spread, seeds)
	}
	var runs errgroup.Group
	runs.SetLimit(runtime.GOMAXPROCS(0))
	for i := range seeds {
		runs.Go(func() error {
			r, err := t.with(fmt.Sprint("seed=", i+1)).run(ctx)
			for _, figure := range figures {
				if err == nil {
					spreads[figure][i], err = rule.Value(r, figure)
				}
			}
			return err
		})
	}
	return spreads, runs.Wait()
}
