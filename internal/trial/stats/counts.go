package stats

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// A Count is a number of events, and how much there was for them to happen in.
type Count struct{ Events, Exposure float64 }

// RateDifference bounds how far the rate of after lies above that of before, as
// one of a family of intervals. Given their sum, Poisson counts split
// binomially, so this is Clopper and Pearson's exact interval for the split.
// Events that come in clumps count as fewer, by their dispersion.
func RateDifference(before, after Count, dispersion float64, family int) *Interval {
	b, a, tail := before.Events/dispersion, after.Events/dispersion, tailOf(family)
	low, high := 0.0, 1.0
	if a > 0 {
		low = distuv.Beta{Alpha: a, Beta: b + 1}.Quantile(tail)
	}
	if b > 0 {
		high = distuv.Beta{Alpha: a + 1, Beta: b}.Quantile(1 - tail)
	}
	difference := func(share float64) float64 {
		return (before.Events + after.Events) * (share/after.Exposure - (1-share)/before.Exposure)
	}
	return &Interval{Low: difference(low), High: difference(high)}
}

// Dispersion estimates how many times more two counts vary than independent
// events would, from how each split over the same spans of time. It is Pearson's
// chi-squared over its degrees of freedom, and at least 1.
func Dispersion(before, after []float64) float64 {
	var chiSquared, spans float64
	sumBefore, sumAfter := floats.Sum(before), floats.Sum(after)
	if sumBefore == 0 || sumAfter == 0 {
		return 1
	}
	share := sumAfter / (sumBefore + sumAfter)
	for i := range before {
		if both := before[i] + after[i]; both > 0 {
			miss := after[i] - both*share
			chiSquared += miss * miss / (both * share * (1 - share))
			spans++
		}
	}
	return max(chiSquared/max(spans-1, 1), 1)
}
