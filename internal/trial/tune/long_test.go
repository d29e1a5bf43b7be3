//go:build long

package tune_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/trial"
	"github.com/loadbot-project/loadbot/internal/trial/compare"
)

func TestSlowDecayCorrectsLessAndQueuesMore(t *testing.T) {
	s := sweepDecay(t, storm(t), 50)
	slow, fast := s.Candidates[0].Figures, s.Candidates[1].Figures
	const corrections, delay = "corrections.rate", "input_queue_delay.mean"
	for _, figure := range []string{corrections, delay} {
		t.Logf("%s: %.4g to %.4g at decay 1, and %.4g to %.4g at decay 4",
			figure, *slow[figure].Low, *slow[figure].High, *fast[figure].Low, *fast[figure].High)
	}
	if *slow[corrections].High >= *fast[corrections].Low || *slow[delay].Low <= *fast[delay].High {
		t.Error("the intervals overlap, or are the wrong way round")
	}
}

func TestCompareRaisesFewFalseAlarmsAndMissesNothing(t *testing.T) {
	const seeds, side, resamplings = 200, 20, 1000
	slow, fast := pooled(t, storm(t, "client.buffer_decay=1"), seeds), pooled(t, storm(t, "client.buffer_decay=4"), seeds)

	for _, c := range []struct {
		name         string
		old, current *result.Result
		sameSeeds    bool
		tolerance    float64
		least, most  int
	}{
		{"no change at decay 1", slow, slow, false, 0.1, 0, 50},
		{"no change at decay 4", fast, fast, false, 0.1, 0, 50},
		// With no tolerance, nothing but the intervals holds the alarms back.
		{"no change and no tolerance", slow, slow, false, 0, 0, 50},
		{"decay 1 to 4 on other seeds", slow, fast, false, 0.1, 990, resamplings},
		{"decay 1 to 4 on the same seeds", slow, fast, true, 0.1, 990, resamplings},
	} {
		random, alarms := rand.New(rand.NewPCG(1, 2)), 0
		for range resamplings {
			order := random.Perm(seeds)
			before, after := order[:side], order[side:2*side]
			if c.sameSeeds {
				after = before
			}
			comparison, err := compare.Results(someRuns(c.old, before), someRuns(c.current, after), compare.Options{Tolerance: c.tolerance})
			if err != nil {
				t.Fatal(err)
			}
			if comparison.Verdict == result.Fail {
				alarms++
			}
		}
		t.Logf("%s: %d alarms in %d", c.name, alarms, resamplings)
		if alarms < c.least || alarms > c.most {
			t.Errorf("%s: want %d to %d alarms", c.name, c.least, c.most)
		}
	}
}

func TestCompareOfSingleRunsRaisesFewFalseAlarms(t *testing.T) {
	const seeds = 40
	singles := func(settings ...string) []compare.Input {
		runs, trials := make([]compare.Input, seeds), make([]trial.Trial, seeds)
		for i := range trials {
			trials[i].Seed = uint64(i)
		}
		if err := trial.Over(storm(t, settings...), drivers.Shipped(), run.Options{}).Each(t.Context(), trials, func(i int, res *result.Result, err error) error {
			runs[i].Result = res
			return err
		}); err != nil {
			t.Fatal(err)
		}
		return runs
	}
	few, many := singles("client.buffer_decay=1"), singles("client.buffer_decay=1", "bots=24")
	for _, c := range []struct {
		name         string
		old, current []compare.Input
		least, most  float64
	}{
		{"4 bots, no change", few, few, 0, 0.05},
		{"24 bots, no change", many, many, 0, 0.05},
		{"4 bots, decay 1 to 4", few, singles("client.buffer_decay=4"), 0.8, 1},
	} {
		var alarms, beyondTolerance float64
		for i := range seeds * (seeds - 1) {
			old, current := c.old[i%seeds], c.current[(i+1+i/seeds)%seeds]
			comparison, err := compare.Results(old, current, compare.Options{Tolerance: 0.1})
			if err != nil {
				t.Fatal(err)
			}
			counts := slices.DeleteFunc(comparison.Changes, func(c compare.Change) bool { return c.Unit == metric.Milliseconds })
			if slices.ContainsFunc(counts, func(c compare.Change) bool { return c.Regression }) {
				alarms += 1.0 / (seeds * (seeds - 1))
			}
			if slices.ContainsFunc(counts, func(c compare.Change) bool { return c.New-c.Old > c.Allowed }) {
				beyondTolerance += 1.0 / (seeds * (seeds - 1))
			}
		}
		t.Logf("%s: alarms in %.1f%%, and by the tolerance alone in %.1f%%", c.name, 100*alarms, 100*beyondTolerance)
		if alarms < c.least || alarms > c.most+1e-9 {
			t.Errorf("%s: want %v to %v", c.name, c.least, c.most)
		}
	}
}

// someRuns gives what compare would read in a pool of only these runs.
func someRuns(pool *result.Result, runs []int) compare.Input {
	part, gated := *pool, result.Gated(pool)
	part.Seeds = &result.Seeds{Figures: map[string][]*float64{}}
	for _, i := range slices.Sorted(slices.Values(runs)) {
		part.Seeds.Values = append(part.Seeds.Values, pool.Seeds.Values[i])
		for _, f := range gated {
			if values := pool.Seeds.Figures[f.String()]; values != nil {
				part.Seeds.Figures[f.String()] = append(part.Seeds.Figures[f.String()], values[i])
			}
		}
	}
	return compare.Input{Result: &part}
}
