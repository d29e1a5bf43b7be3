package main

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/trial"
)

// An experiment is a shipped profile, changed as by --set.
type experiment struct {
	profile  string
	settings []string
}

func (e experiment) with(settings ...string) experiment {
	return experiment{e.profile, slices.Concat(e.settings, settings)}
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

// measure runs the experiment with the seeds from 1 on.
func (e experiment) measure(ctx context.Context, seeds int, figures ...string) (map[string]spread, error) {
	profile, err := profiles.Load(profiles.Request{Name: e.profile})
	if err != nil {
		return nil, err
	}
	trials := make([]trial.Trial, seeds)
	for i := range trials {
		trials[i] = trial.Trial{Settings: e.settings, Seed: uint64(i + 1)}
	}
	spreads := map[string]spread{}
	for _, figure := range figures {
		spreads[figure] = make(spread, seeds)
	}
	return spreads, trial.Over(profile, drivers.Shipped(), run.Options{}).Each(ctx, trials, func(i int, r *result.Result, err error) error {
		for _, figure := range figures {
			if err == nil {
				spreads[figure][i], err = rule.Value(r, figure)
			}
		}
		return err
	})
}
