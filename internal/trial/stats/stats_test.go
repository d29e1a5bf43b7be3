package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Student's 1908 sleep data: ten patients, each given both drugs.
var (
	firstDrug  = []float64{0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2}
	secondDrug = []float64{1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4}
)

func TestIntervalsMatchTheTextbook(t *testing.T) {
	for name, c := range map[string]struct {
		estimate  Estimate
		family    int
		low, high float64
	}{
		"mean":   {Mean(firstDrug), 1, -0.5298, 2.0298},
		"paired": {Mean(Differences(firstDrug, secondDrug)), 1, 0.7001, 2.4599},
		"Welch":  {Unpaired(firstDrug, secondDrug), 1, -0.2055, 3.3655},
		// A family of five leaves 1% to each: t(9) = 3.2498.
		"family": {Mean(Differences(firstDrug, secondDrug)), 5, 0.3160, 2.8440},
		// 10 - 2 ± t(2) × 1 × √(1 + 1/3), with t(2) = 4.3027.
		"one run against three": {Unpaired([]float64{1, 2, 3}, []float64{10}), 1, 3.0317, 12.9683},
		"no noise":              {Unpaired([]float64{1, 1}, []float64{3, 3}), 1, 2, 2},
	} {
		got := c.estimate.Interval(c.family)
		if math.Abs(got.Low-c.low) > 1e-4 || math.Abs(got.High-c.high) > 1e-4 {
			t.Errorf("%s: got %+v, want %v to %v", name, *got, c.low, c.high)
		}
	}
}

func TestOneRunShowsNoNoise(t *testing.T) {
	one := []float64{1}
	for _, e := range []Estimate{Mean(one), Mean(Differences(one, one)), Unpaired(one, one)} {
		if got := e.Interval(1); got != nil {
			t.Errorf("got the interval %+v from single runs", *got)
		}
	}
}

func TestEqualValuesHaveTheirOwnMean(t *testing.T) {
	got := Mean([]float64{0.1, 0.1, 0.1}).Interval(1)
	if *got != (Interval{0.1, 0.1}) {
		t.Errorf("got %+v, want exactly 0.1", *got)
	}
}

func TestIntervalsCover95Percent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(n int, spread float64) []float64 {
		values := make([]float64, n)
		for i := range values {
			values[i] = random.NormFloat64() * spread
		}
		return values
	}
	for name, estimate := range map[string]func() Estimate{
		"three runs":             func() Estimate { return Mean(draw(3, 1)) },
		"unequal size and noise": func() Estimate { return Unpaired(draw(6, 5), draw(20, 1)) },
		"one run against eight":  func() Estimate { return Unpaired(draw(1, 1), draw(8, 1)) },
	} {
		const trials = 4000
		covered := 0
		for range trials {
			if estimate().Interval(1).Contains(0) {
				covered++
			}
		}
		if share := float64(covered) / trials; math.Abs(share-confidence) > 0.012 {
			t.Errorf("%s: %.3f of the intervals hold the true value", name, share)
		}
	}
}

func TestClumpedEventsCountAsFewer(t *testing.T) {
	// Each span of the second has 10 events where 5 were due, so chi-squared is 40.
	even, clumped := Dispersion([]float64{5, 5, 0, 5}, []float64{10, 10, 0, 10}), Dispersion([]float64{10, 0, 10, 0, 0}, []float64{0, 10, 0, 10, 0})
	if even != 1 || math.Abs(clumped-40.0/3) > 1e-9 {
		t.Errorf("got dispersions of %v and %v", even, clumped)
	}
	before, after := Count{20, 1}, Count{60, 1}
	if RateDifference(before, after, even, 1).Contains(0) || !RateDifference(before, after, clumped, 1).Contains(0) {
		t.Error("20 to 60 is beyond chance for single events, and within it for clumps")
	}
	if !RateDifference(before, Count{60, 3}, even, 1).Contains(0) {
		t.Error("three times the events in three times the exposure is no change")
	}
}
