package report

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
)

// writeTimeline writes a row for each point, and a column for each figure.
// A cell is empty where there were no samples.
func writeTimeline(w io.Writer, r *result.Result) error {
	figures, phases := timelineFigures(r), phasesInOrder(r)
	t := Table{Head: append([]string{"from", "until", "phases", "bots"}, each(figures, result.Figure.String)...)}
	for i, point := range r.Timeline {
		from := r.PointStart(i)
		during := slices.DeleteFunc(slices.Clone(phases), func(name string) bool {
			return r.Phases[name].Until <= from || r.Phases[name].From >= point.At
		})
		cells := []string{decimal(from.Float()), decimal(point.At.Float()), strings.Join(during, ", "), decimal(point.Bots)}
		for _, f := range figures {
			cell := ""
			if value, ok := r.AtPoint(i, f); ok {
				cell = decimal(value)
			}
			cells = append(cells, cell)
		}
		t.Rows = append(t.Rows, cells)
	}
	return t.CSV(w)
}

func timelineFigures(r *result.Result) []result.Figure {
	var figures []result.Figure
	for _, name := range r.Metrics.Names() {
		stats := result.StatsOf(r.Metrics[name].Definition)
		switch r.Metrics[name].Kind {
		case metric.Gauge:
			stats = []result.Stat{result.Min, result.Mean, result.Max, result.Last}
		case metric.Distribution:
			stats = []result.Stat{result.Mean, result.Max}
			if slices.ContainsFunc(r.Timeline, func(p result.Point) bool { return statText(p.Metrics[name], result.P50) != "" }) {
				stats = shownStats
			}
		}
		for _, stat := range stats {
			figures = append(figures, result.Figure{Metric: name, Stat: stat})
		}
	}
	return figures
}

// decimal writes a number for a program: to a millionth, with no exponent.
func decimal(value float64) string {
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(value, 'f', 6, 64), "0"), ".")
}
