package compare

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/trial/stats"
)

// A Change is how one figure moved.
type Change struct {
	Figure string `json:"figure"`
	// Old and New are means over each side's runs, so counts are for one run.
	Old        float64 `json:"old"`
	New        float64 `json:"new"`
	Regression bool    `json:"regression"`
	Outcome    Outcome `json:"outcome"`

	Unit metric.Unit `json:"unit,omitempty"`
	// Worse is empty for a figure that should move neither way.
	Worse metric.Direction `json:"worse,omitempty"`
	// Allowed is the largest difference that is tolerated, in Unit.
	Allowed float64 `json:"allowed"`
	// Interval bounds New - Old. Those of all gated figures hold together 95%
	// of the time. It is nil when there are too few runs to show the noise,
	// unless the figure is a counter's.
	Interval *stats.Interval `json:"interval"`
	Paired   bool            `json:"paired"`
	// OldRuns and NewRuns hold the figure of each run that had samples, by seed.
	OldRuns []float64 `json:"old_runs"`
	NewRuns []float64 `json:"new_runs"`
}

// An Outcome is what a change amounts to.
type Outcome string

// The outcomes. The last two are beyond both the tolerance and the noise.
const (
	Tolerated Outcome = "tolerated"
	// Noise is beyond the tolerance, but chance may explain it.
	Noise  Outcome = "noise"
	Better Outcome = "better"
	Worse  Outcome = "worse"
)

// floors holds, by unit, a difference too small to matter whatever the old
// value was, since a share of 0 would tolerate nothing.
var floors = map[metric.Unit]float64{
	"":                  0.5,
	result.Share:        0.0005,
	metric.PerSecond:    0.005,
	metric.Milliseconds: 0.1,
	metric.Metres:       0.01,
	metric.Percent:      0.05,
	metric.Inputs:       0.05,
	metric.Ticks:        0.05,
	metric.Bytes:        1,
}

// otherFloor, for a driver's own units, is the precision of a sample.
const otherFloor = 0.001

type pair struct{ old, current Input }

func (p pair) parseFigure(text string) (result.Figure, error) {
	old, err := p.old.parseFigure(text)
	if err != nil {
		return old, fmt.Errorf("%s: %w", p.old.Name, err)
	}
	f, err := p.current.parseFigure(text)
	if err != nil {
		return f, fmt.Errorf("%s: %w", p.current.Name, err)
	}
	if f.Unit != old.Unit {
		return f, fmt.Errorf("%s is in %q in %s, but in %q in %s: make the baseline again", f, old.Unit, p.old.Name, f.Unit, p.current.Name)
	}
	return f, nil
}

func (in Input) parseFigure(text string) (result.Figure, error) {
	f, err := rule.For(in.Result).ParseFigure(text)
	if doubt := in.Doubt(f); err == nil && doubt != "" {
		err = errors.New(doubt)
	}
	return f, err
}

func (in Input) seeds() []uint64 {
	if in.Seeds == nil {
		return []uint64{in.Run.Seed}
	}
	return in.Seeds.Values
}

// change judges f as one of a family of that many figures.
func (p pair) change(f result.Figure, family int, tolerance float64) (Change, error) {
	before, after := p.old.BySeed(f), p.current.BySeed(f)
	for i, values := range [][]float64{before, after} {
		if len(stats.Known(values)) == 0 {
			return Change{}, fmt.Errorf("%s has no samples for %s: choose other figures with --figure", []Input{p.old, p.current}[i].Name, f)
		}
	}
	c := measure(before, after, slices.Equal(p.old.seeds(), p.current.seeds()), family)
	switch {
	case result.CountsBots(f.Metric) && c.Old == 0:
		c.Interval = nil // Where no bot was ever lost, losing one is no chance.
	case c.Interval == nil:
		c.Interval = p.chance(f, c, family)
	}
	c.Figure, c.Unit, c.Worse = f.String(), f.Unit, f.Worse
	floor := cmp.Or(floors[f.Unit], otherFloor)
	if f.Unit == "" && p.current.Metrics[f.Metric].Kind == metric.Gauge {
		floor = otherFloor // Its readings are no counts.
	}
	c.Allowed = max(tolerance*math.Abs(c.Old), floor)
	c.Outcome = c.outcome()
	return c, nil
}

// seedsToShowNoise is 3, since the interval of two runs is so wide that it would excuse any change.
const seedsToShowNoise = 3

// measure pairs the runs if they met the same seeds and all have samples.
func measure(before, after []float64, sameSeeds bool, family int) Change {
	runs := len(before)
	before, after = stats.Known(before), stats.Known(after)
	c := Change{
		Old: stats.Mean(before).Mean, New: stats.Mean(after).Mean, OldRuns: before, NewRuns: after,
		Paired: sameSeeds && runs > 1 && len(before) == runs && len(after) == runs,
	}
	difference := stats.Unpaired(before, after)
	if c.Paired {
		difference = stats.Mean(stats.Differences(before, after))
	}
	if max(len(before), len(after)) >= seedsToShowNoise {
		c.Interval = difference.Interval(family)
	}
	return c
}

func (c Change) outcome() Outcome {
	// A change of just the tolerance is not beyond it, however the floats round.
	const slack = 1 + 1e-9
	switch difference := c.New - c.Old; {
	case math.Abs(difference) <= c.Allowed*slack:
		return Tolerated
	case c.Interval != nil && c.Interval.Contains(0):
		return Noise
	case difference < 0 && c.Worse == metric.Higher, difference > 0 && c.Worse == metric.Lower:
		return Better
	}
	return Worse
}
