// Package plot chooses the charts of each report.
package plot

import (
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/report/chart"
	"github.com/loadbot-project/loadbot/internal/result"
)

// axisOf returns an axis for values in a unit. Only percent, and the
// prefix of millions of bytes, are short enough to stand on every tick.
func axisOf(values []float64, steps int, unit metric.Unit) chart.Axis {
	switch unit {
	case result.Share:
		return chart.Linear(values, steps, 100, "%")
	case metric.Percent:
		return chart.Linear(values, steps, 1, "%")
	case metric.Bytes:
		if slices.ContainsFunc(values, func(value float64) bool { return value >= 1e6 }) {
			return chart.Linear(values, steps, 1e-6, "M")
		}
	}
	return chart.Linear(values, steps, 1, "")
}

// fitY makes the upright axis run from 0 to all that the chart holds.
func fitY(c *chart.Chart, steps int, unit metric.Unit) {
	_, ys := c.Extent()
	c.Y = axisOf(append(ys, 0), steps, unit)
}

// unitWords names a unit that axisOf leaves off the ticks.
func unitWords(unit metric.Unit) string {
	switch unit {
	case result.Share, metric.Percent:
		return ""
	case metric.PerSecond:
		return "per bot per second"
	}
	return string(unit)
}

func withUnit(name string, unit metric.Unit) string {
	if words := unitWords(unit); words != "" {
		return name + " (" + words + ")"
	}
	return name
}

// ColourOf returns the colour of a verdict.
func ColourOf(v result.Verdict) chart.Colour {
	return map[result.Verdict]chart.Colour{result.Pass: chart.Green, result.Fail: chart.Red, result.Invalid: chart.Amber, result.Unjudged: chart.Blue}[v]
}

func limitOf(t result.Threshold) chart.Level {
	return chart.Level{Name: t.Rule, Colour: chart.Red, At: t.Limit}
}

func reading(name string, colour chart.Colour, value float64, ok bool, unit metric.Unit) chart.Reading {
	if !ok {
		return chart.Reading{Name: name, Colour: colour, Value: "no samples"}
	}
	return chart.Reading{Name: name, Colour: colour, Value: result.Quantity(value, unit)}
}

// pointOrGap breaks a line where there were no samples.
func pointOrGap(x, y float64, ok bool) chart.Point {
	if !ok {
		return chart.Gap
	}
	return chart.Point{X: x, Y: y}
}
