package plot

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/loadbot-project/loadbot/internal/report/chart"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
	"github.com/loadbot-project/loadbot/internal/trial/quantity"
)

// A side is one direction of a hunt's map.
type side struct {
	title string
	// of gives a run's value, or "" if it is not on this map.
	of func(finding.Run) string
	// unit is that of the range's high end.
	unit quantity.Quantity
}

// HuntCharts maps a hunt's passes and failures: each key alone, each event by
// its moment, and the pairs of the keys that mattered most.
func HuntCharts(h *finding.Hunt) []*chart.Chart {
	keys := slices.SortedStableFunc(slices.Values(h.Within), func(a, b finding.Bounds) int { return cmp.Compare(weight(h, b.Key), weight(h, a.Key)) })
	charts := []*chart.Chart{aloneChart(h)}
	const paired = 3
	for i, a := range keys[:min(len(keys), paired)] {
		for _, b := range keys[i+1 : min(len(keys), paired)] {
			charts = append(charts, huntMap(h, a.Key+" and "+b.Key, valueSide(a), valueSide(b)))
		}
	}
	second, _ := quantity.Parse("1s")
	for _, key := range keys {
		moment := side{"when it began (s)", func(run finding.Run) string { return run.Events[key.Key].From }, second}
		charts = append(charts, huntMap(h, key.Key+" and its moment", moment, valueSide(key)))
	}
	return slices.DeleteFunc(charts, func(c *chart.Chart) bool { return len(c.Stops) == 0 })
}

// weight ranks a key by whether the failure needs it, or else whether it has a limit.
func weight(h *finding.Hunt, key string) int {
	switch {
	case h.Found != nil && h.Found.Settings[key] != "":
		return 2
	case h.Limits[key] != nil && h.Limits[key].Breaks != nil:
		return 1
	}
	return 0
}

func valueSide(b finding.Bounds) side {
	s := side{title: b.Key, of: func(run finding.Run) string { return string(run.Settings[b.Key]) }}
	if s.unit, _ = quantity.Parse(string(b.High)); s.unit.Unit != "" {
		s.title += " (" + s.unit.Unit + ")"
	}
	return s
}

// place gives a value in the side's unit.
func (s side) place(value string) (float64, bool) {
	q, ok := quantity.Parse(value)
	if !ok {
		return 0, false
	}
	return q.In(s.unit.Unit), true
}

func aloneChart(h *finding.Hunt) *chart.Chart {
	c := &chart.Chart{Title: "Each key alone", Note: "from the low end of its range to the high one"}
	names := make([]string, len(h.Within))
	for i, b := range h.Within {
		names[i] = b.Key
	}
	drawRuns(c, h, func(run finding.Run) (chart.Point, bool) {
		i := slices.IndexFunc(names, func(key string) bool { return run.Settings[key] != "" })
		if len(run.Settings) != 1 || run.Stage != finding.Limits && run.Stage != finding.Confirming {
			return chart.Gap, false
		}
		s := valueSide(h.Within[i])
		low, _ := s.place(string(h.Within[i].Low))
		high, _ := s.place(string(h.Within[i].High))
		at, ok := s.place(s.of(run))
		return chart.Point{X: float64(i), Y: (at - low) / (high - low)}, ok
	})
	c.X, c.Y = chart.Categories(names...), chart.Linear([]float64{0, 1}, 4, 100, "%")
	return c
}

func huntMap(h *finding.Hunt, title string, x, y side) *chart.Chart {
	c := &chart.Chart{Title: title, Note: "other keys vary too"}
	drawRuns(c, h, func(run finding.Run) (chart.Point, bool) {
		atX, hasX := x.place(x.of(run))
		atY, hasY := y.place(y.of(run))
		return chart.Point{X: atX, Y: atY}, hasX && hasY
	})
	xs, _ := c.Extent()
	c.X = axisOf(append(xs, 0), 6, "")
	fitY(c, 4, "")
	c.X.Title, c.Y.Title = x.title, y.title
	return c
}

// drawRuns draws one dot for all runs at a place, in the colour of the worst. It leaves out those that were simplified.
func drawRuns(c *chart.Chart, h *finding.Hunt, place func(finding.Run) (chart.Point, bool)) {
	runsAt := map[chart.Point][]finding.Run{}
	for _, run := range h.Tried {
		if at, ok := place(run); ok && !run.Simplified {
			runsAt[at] = append(runsAt[at], run)
		}
	}
	dots := scatter{}
	for _, at := range slices.SortedFunc(maps.Keys(runsAt), func(a, b chart.Point) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) }) {
		runs, count := runsAt[at], map[result.Verdict]int{}
		for _, run := range runs {
			count[run.Verdict]++
		}
		worst := slices.MaxFunc(runs, func(a, b finding.Run) int { return severity[a.Verdict] - severity[b.Verdict] })
		dots[worst.Verdict] = append(dots[worst.Verdict], at)
		if worst.Verdict != result.Pass && count[result.Pass] > 0 {
			dots[mixed] = append(dots[mixed], at)
		}
		title := fmt.Sprintf("%s · seed %d", worst.Verdict, worst.Seed)
		if len(runs) > 1 {
			title = fmt.Sprintf("%s in %d of %d runs · such as seed %d", worst.Verdict, count[worst.Verdict], len(runs), worst.Seed)
		}
		c.Stops = append(c.Stops, chart.Stop{Point: at, Title: title, Readings: settingsOf(h, worst)})
	}
	c.Scatter = true
	dots.addTo(c)
}

var severity = map[result.Verdict]int{result.Invalid: 1, result.Fail: 2}

func settingsOf(h *finding.Hunt, run finding.Run) (readings []chart.Reading) {
	for _, b := range h.Within {
		value := string(run.Settings[b.Key])
		if event, ok := run.Events[b.Key]; ok {
			value += " at " + event.From + ", " + event.Direction
		}
		if value != "" {
			readings = append(readings, chart.Reading{Name: b.Key, Value: value})
		}
	}
	return readings
}
