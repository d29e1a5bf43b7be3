package plot

import (
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/report/chart"
	"github.com/loadbot-project/loadbot/internal/trial/compare"
)

// ComparisonCharts plots each figure from old to new, with every run.
func ComparisonCharts(c *compare.Comparison) (charts []*chart.Chart) {
	for i, change := range slices.Concat(c.Changes, c.Others) {
		charts = append(charts, changeChart(change, i < len(c.Changes)))
	}
	return charts
}

func changeChart(change compare.Change, gated bool) *chart.Chart {
	c := &chart.Chart{Title: change.Figure, Note: unitWords(change.Unit), X: chart.Categories("old", "new")}
	colour, name := chart.Blue, "mean, not gated"
	if gated {
		colour = map[compare.Outcome]chart.Colour{compare.Tolerated: chart.Green, compare.Better: chart.Green, compare.Noise: chart.Amber, compare.Worse: chart.Red}[change.Outcome]
		name = "mean, " + string(change.Outcome)
		if change.Worse != metric.Lower {
			c.Levels = append(c.Levels, chart.Level{Name: "tolerance", Colour: chart.Grey, At: change.Old + change.Allowed})
		}
		if change.Worse != metric.Higher && change.Old > change.Allowed {
			c.Levels = append(c.Levels, chart.Level{Name: "tolerance", Colour: chart.Grey, At: change.Old - change.Allowed})
		}
	}
	addRuns(c, change)
	means := []chart.Point{{X: 0, Y: change.Old}, {X: 1, Y: change.New}}
	c.Add(chart.Series{Name: name, Colour: colour, Style: chart.Line, Points: means})
	c.Add(chart.Series{Colour: colour, Style: chart.Dots, Points: means})
	for i, side := range []string{"old", "new"} {
		c.Stops = append(c.Stops, chart.Stop{
			Point: means[i], Title: side, Readings: []chart.Reading{reading(change.Figure, colour, means[i].Y, true, change.Unit)},
		})
	}
	fitY(c, 4, change.Unit)
	return c
}

// addRuns shows the noise, and joins the two runs of each seed.
func addRuns(c *chart.Chart, change compare.Change) {
	const most = 200
	var runs, pairs []chart.Point
	for side, values := range [][]float64{change.OldRuns, change.NewRuns} {
		for _, value := range values[:min(len(values), most)] {
			runs = append(runs, chart.Point{X: float64(side), Y: value})
		}
	}
	if len(runs) <= 2 {
		return
	}
	if change.Paired && len(change.OldRuns) == len(change.NewRuns) {
		for i, old := range runs[:len(runs)/2] {
			pairs = append(pairs, old, runs[len(runs)/2+i], chart.Gap)
		}
	}
	c.Add(chart.Series{Colour: chart.Grey, Style: chart.Hairline, Points: pairs})
	c.Add(chart.Series{Name: "one run", Colour: chart.Grey, Style: chart.Specks, Points: runs})
}
