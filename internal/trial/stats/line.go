package stats

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// A Line is the straight line that fits some points best. It runs through their mean.
type Line struct {
	Slope        Estimate
	MeanX, MeanY float64
	Points       int
}

// Fit fits a line to points of different x. Fewer than three leave its noise unknown, and give none.
func Fit(x, y []float64) (_ Line, ok bool) {
	if len(x) < 3 {
		return Line{}, false
	}
	intercept, slope := stat.LinearRegression(x, y, nil, false)
	missed := 0.0
	for i := range x {
		miss := y[i] - intercept - slope*x[i]
		missed += miss * miss
	}
	meanX, variance := stat.MeanVariance(x, nil)
	freedom := float64(len(x) - 2)
	standardError := math.Sqrt(missed / freedom / (variance * float64(len(x)-1)))
	return Line{Estimate{slope, standardError, freedom}, meanX, stat.Mean(y, nil), len(x)}, true
}
