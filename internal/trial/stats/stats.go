// Package stats holds the intervals behind tune and compare. Where it can be,
// the unit of observation is one run's figure: seeds are independent of each
// other, where the samples inside a run are not.
package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// confidence is the chance that all the intervals of one family hold.
const confidence = 0.95

// An Estimate is a mean, or a difference of means, with its uncertainty.
type Estimate struct {
	Mean          float64
	standardError float64
	// freedom is 0 when there were too few runs to see any noise.
	freedom float64
}

// Mean estimates the mean of values, which must not be empty.
func Mean(values []float64) Estimate {
	mean, variance := meanVariance(values)
	n := float64(len(values))
	return Estimate{Mean: mean, standardError: math.Sqrt(variance / n), freedom: n - 1}
}

// Differences gives after[i] - before[i] for each seed i on which both are
// known. Their Mean is the paired estimate, free of the noise that both met.
func Differences(before, after []float64) []float64 {
	differences := make([]float64, len(before))
	for i := range differences {
		differences[i] = after[i] - before[i]
	}
	return Known(differences)
}

// Unpaired estimates how far the mean of after lies above that of before, by
// Welch's method. A side of one run is taken to be as noisy as the other.
func Unpaired(before, after []float64) Estimate {
	meanB, varB := meanVariance(before)
	meanA, varA := meanVariance(after)
	nB, nA := float64(len(before)), float64(len(after))
	e := Estimate{Mean: meanA - meanB, freedom: nB + nA - 2}
	if nB == 1 || nA == 1 {
		e.standardError = math.Sqrt((varB + varA) * (1/nB + 1/nA))
		return e
	}
	squared := varB/nB + varA/nA
	if squared > 0 {
		share := varB / nB / squared
		e.standardError = math.Sqrt(squared)
		e.freedom = 1 / (share*share/(nB-1) + (1-share)*(1-share)/(nA-1))
	}
	return e
}

// An Interval bounds an unknown value.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Contains reports whether value cannot be ruled out.
func (i Interval) Contains(value float64) bool { return i.Low <= value && value <= i.High }

// Interval returns the estimate's two-sided interval, widened by Bonferroni's
// rule so that a family of that many hold together. It is nil when there were
// too few runs to tell.
func (e Estimate) Interval(family int) *Interval {
	if e.freedom == 0 {
		return nil
	}
	margin := e.standardError * distuv.StudentsT{Sigma: 1, Nu: e.freedom}.Quantile(1-tailOf(family))
	return &Interval{Low: e.Mean - margin, High: e.Mean + margin}
}

func tailOf(family int) float64 { return (1 - confidence) / 2 / float64(family) }

// meanVariance is exact for equal values, so that a figure that never moves
// still meets a rule such as "== 0.1" and shows no noise.
func meanVariance(values []float64) (mean, variance float64) {
	if slices.Min(values) != slices.Max(values) {
		return stat.MeanVariance(values, nil)
	}
	return values[0], 0
}

// Known leaves out the NaNs that stand for runs with no samples.
func Known(values []float64) []float64 {
	return slices.DeleteFunc(slices.Clone(values), math.IsNaN)
}
