package chart

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// An Axis is the range of one direction, with its ticks.
type Axis struct {
	Title    string
	Min, Max float64
	Ticks    []Tick
}

// A Tick names a value of an Axis.
type Tick struct {
	At    float64
	Label string
}

// share tells how far along the axis a value lies, from 0 to 1.
func (a Axis) share(value float64) float64 {
	if share := (value - a.Min) / (a.Max - a.Min); finite(share) {
		return min(max(share, 0), 1)
	}
	return 0
}

// Linear returns an axis that reaches all values in about so many round steps.
// A tick's label is its value times scale, and then suffix.
func Linear(values []float64, steps int, scale float64, suffix string) Axis {
	values = slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !(math.Abs(v) < 1e15) })
	if len(values) == 0 {
		values = []float64{0}
	}
	low, high := slices.Min(values)*scale, slices.Max(values)*scale
	if high-low <= 1e-9*max(math.Abs(high), 1) {
		high = low + max(math.Abs(low)/10, 1)
	}
	step := roundStep((high - low) / float64(steps))
	const slack = 1e-6 // of a step, so that rounding adds no tick
	first, last := math.Floor(low/step+slack), math.Ceil(high/step-slack)
	a := Axis{Min: first * step / scale, Max: last * step / scale}
	for i := range int(last-first) + 1 {
		at := (first + float64(i)) * step
		a.Ticks = append(a.Ticks, Tick{at / scale, decimal(at, step) + suffix})
	}
	return a
}

// roundStep returns the least of 1, 2 and 5 times a power of ten that reaches least.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least*(1-1e-9) {
			return factor * power
		}
	}
	return 10 * power
}

// decimal writes a multiple of step with the digits that it needs.
func decimal(value, step float64) string {
	switch {
	case math.Abs(value) < step/2:
		return "0"
	case step >= 1e6:
		return decimal(value/1e6, step/1e6) + "M"
	case step >= 1e3:
		return decimal(value/1e3, step/1e3) + "k"
	}
	return strconv.FormatFloat(value, 'f', int(max(math.Ceil(-math.Log10(step)-1e-9), 0)), 64)
}

// Time returns an axis of seconds, with ticks where a clock is round. The
// page's script has the same steps, for when it zooms.
func Time(from, until float64) Axis {
	const most, minute, hour, day = 7, 60, 3600, 86400
	a := Axis{Min: from, Max: max(until, from+0.001)}
	least := (a.Max - a.Min) / most
	step := roundStep(least)
	if least > 10 {
		steps := []float64{15, 30, minute, 2 * minute, 5 * minute, 10 * minute, 30 * minute, hour, 2 * hour, 4 * hour, 12 * hour, day * roundStep(max(least/day, 1))}
		step = steps[slices.IndexFunc(steps, func(step float64) bool { return step >= least*(1-1e-9) })]
	}
	for i := math.Ceil(from / step); i*step <= a.Max+step/1e6 && len(a.Ticks) <= most; i++ {
		a.Ticks = append(a.Ticks, Tick{i * step, clock(i*step, step)})
	}
	return a
}

func clock(seconds, step float64) string {
	if seconds < 60 || step < 15 {
		return strconv.FormatFloat(math.Round(seconds*1e4)/1e4, 'f', -1, 64) + "s"
	}
	var text strings.Builder
	whole := int64(math.Round(seconds))
	for i, part := range []int64{whole / 3600, whole / 60 % 60, whole % 60} {
		if part > 0 {
			fmt.Fprintf(&text, "%d%c", part, "hms"[i])
		}
	}
	return text.String()
}

// Categories returns an axis with a name at each of 0, 1, 2 and so on. Of many
// names it shows only some.
func Categories(names ...string) Axis {
	const most = 7
	a := Axis{Min: -0.5, Max: float64(len(names)) - 0.5}
	for i := 0; i < len(names); i += (len(names) + most - 1) / most {
		a.Ticks = append(a.Ticks, Tick{float64(i), names[i]})
	}
	return a
}
