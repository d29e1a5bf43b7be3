package plot

import (
	"slices"

	"github.com/loadbot-project/loadbot/internal/report/chart"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// CapacityCharts plots each figure of a search against the number of bots, by which steps is sorted.
func CapacityCharts(r *finding.Capacity, steps []finding.Step) (charts []*chart.Chart) {
	for _, column := range r.Columns {
		if c := loadChart(steps, column, r.MaxBots); len(c.Series) > 0 {
			charts = append(charts, c)
		}
	}
	return charts
}

func loadChart(steps []finding.Step, column finding.Column, most int) *chart.Chart {
	c := &chart.Chart{Title: column.Figure, Note: unitWords(column.Unit)}
	var line, repeats []chart.Point
	dots := scatter{}
	for _, step := range steps {
		bots := float64(step.Bots)
		value, ok := step.Figures[column.Figure]
		line = append(line, pointOrGap(bots, value, ok))
		dots[step.Verdict] = append(dots[step.Verdict], pointOrGap(bots, value, ok))
		for _, attempt := range step.Attempts {
			value, ok := attempt.Figures[column.Figure]
			repeats = append(repeats, pointOrGap(bots, value, ok))
		}
		c.Stops = append(c.Stops, chart.Stop{
			Point: chart.Point{X: bots}, Title: result.Quantity(bots, "bots") + " · " + string(step.Verdict),
			Readings: []chart.Reading{reading(column.Figure, ColourOf(step.Verdict), value, ok, column.Unit)},
		})
		for _, t := range step.Thresholds {
			if t.Figure == column.Figure && !slices.Contains(c.Levels, limitOf(t)) {
				c.Levels = append(c.Levels, limitOf(t))
			}
		}
	}
	if most > 0 {
		c.Levels = append(c.Levels, chart.Level{Name: result.Quantity(float64(most), "bots"), Colour: chart.Green, At: float64(most), Upright: true})
	}
	c.Add(chart.Series{Colour: chart.Grey, Style: chart.Line, Points: line})
	c.Add(chart.Series{Name: "other runs", Colour: chart.Grey, Style: chart.Specks, Points: repeats})
	dots.addTo(c)
	xs, _ := c.Extent()
	c.X = axisOf(append(xs, 0), 6, "")
	c.X.Title = "bots"
	fitY(c, 4, column.Unit)
	return c
}
