package plot

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/report/chart"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// plotted lists the distributions that always get a plot. One that a rule names does too.
var plotted = []metric.ID{
	metric.InputQueueDelay, metric.InputLatency, metric.CorrectionDistance, metric.TickTime, metric.RTT, metric.SnapshotGap,
}

// Percentiles plots a run's main distributions. Each step along the axis adds
// a nine, so the tail gets most of the room.
//
// A rule with selectors gets a plot of its own, as its limit is not for other lines.
func Percentiles(r *result.Result) (charts []*chart.Chart) {
	var subjects []result.Figure
	for _, id := range plotted {
		subjects = append(subjects, result.Figure{Metric: result.NameOf(id)})
	}
	limits := map[string][]chart.Level{}
	for _, t := range r.Thresholds {
		if f, err := rule.For(r).ParseFigure(t.Figure); err == nil && f.Stat != result.Count {
			limit := limitOf(t)
			if t.Pass {
				// A tail may well cross the limit of a lower percentile.
				limit.Name, limit.Colour = "✓ "+limit.Name, chart.Green
			}
			limits[subjectOf(f)] = append(limits[subjectOf(f)], limit)
			if !slices.ContainsFunc(subjects, func(other result.Figure) bool { return subjectOf(other) == subjectOf(f) }) {
				subjects = append(subjects, f)
			}
		}
	}
	for _, f := range subjects {
		m, title := r.Distribution(f), subjectOf(f)
		if m == nil {
			continue
		}
		lines := []part{{whole, m}}
		if title == f.Metric {
			lines = append(lines, partsOf(r, f.Metric)...)
		}
		charts = append(charts, percentileChart(title, lines, limits[title]))
		if title == f.Metric && len(m.Parts) > 1 {
			charts = append(charts, causeChart(m))
		}
	}
	return charts
}

// subjectOf writes a figure without its statistic.
func subjectOf(f result.Figure) string { return strings.TrimSuffix(f.String(), "."+string(f.Stat)) }

// causeChart plots as many of the commonest causes as there are colours.
func causeChart(m *result.Metric) *chart.Chart {
	title := m.Name + " by " + cmp.Or(m.Label, "cause")
	var lines []part
	for _, cause := range m.PartsByCount() {
		if cause == metric.CauseRespawn {
			title += ", without respawns" // They cross the map, and would flatten the rest.
		} else if len(lines) < len(chart.Palette) {
			lines = append(lines, part{cause, m.Parts[cause]})
		}
	}
	return percentileChart(title, lines, nil)
}

// whole names the line of all samples.
const whole = "all"

// A part is some of a distribution's samples.
type part struct {
	name string
	*result.Metric
}

// partsOf splits a distribution by group, or else by phase. Of many parts it
// keeps those with the worst tails.
func partsOf(r *result.Result, name string) (parts []part) {
	if len(r.Groups) > 1 && strings.HasPrefix(name, "tick_") {
		return nil // A tick is no group's, though one bot reports it.
	}
	if len(r.Groups) > 1 {
		for _, group := range r.Run.Groups {
			parts = append(parts, part{group, r.Groups[group].Metrics[name]})
		}
	} else {
		for _, phase := range slices.Sorted(maps.Keys(r.Phases)) {
			parts = append(parts, part{phase, r.Phases[phase].Metrics[name]})
		}
	}
	parts = slices.DeleteFunc(parts, func(p part) bool { return p.Metric == nil || p.Count == 0 })
	if most := len(chart.Palette) - 1; len(parts) > most {
		// One figure ranks them for every plot, so that a part keeps its colour.
		tail := func(p part) float64 {
			place := result.Figure{Metric: result.NameOf(metric.InputLatency), Stat: result.P99, Phase: p.name}
			if len(r.Groups) > 1 {
				place.Group, place.Phase = p.name, ""
			}
			value, _ := r.Lookup(place)
			return value
		}
		slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(tail(b), tail(a)) })
		parts = parts[:most]
	}
	return parts
}

// percentileChart takes its range from the first line, which has the most samples.
func percentileChart(title string, lines []part, limits []chart.Level) *chart.Chart {
	m := lines[0].Metric
	const mostNines = 5
	nines := int(min(max(math.Ceil(math.Log10(float64(m.Count))), 1), mostNines))
	c := &chart.Chart{Title: title, Note: unitWords(m.Unit), X: chart.Axis{Max: float64(nines)}, Levels: limits}
	var shares []float64
	for nine := range nines + 1 {
		tail := math.Pow(10, -float64(nine))
		c.X.Ticks = append(c.X.Ticks, chart.Tick{At: float64(nine), Label: percentileName(1 - tail)})
		for tenths := 10; tenths > 1 && (nine < nines || tenths == 10); tenths-- {
			shares = append(shares, 1-tail*float64(tenths)/10)
		}
	}
	for _, share := range shares {
		c.Stops = append(c.Stops, chart.Stop{Point: chart.Point{X: -math.Log10(1 - share)}, Title: percentileName(share)})
	}
	for i, p := range lines {
		series := chart.Series{Name: p.name, Colour: chart.Palette[i], Style: chart.Line}
		if i == 0 && p.name == whole {
			series.Style = chart.Area
		}
		for j, share := range shares {
			value, ok := p.Percentile(share)
			c.Stops[j].Readings = append(c.Stops[j].Readings, reading(p.name, series.Colour, value, ok, m.Unit))
			series.Points = append(series.Points, pointOrGap(c.Stops[j].X, value, ok))
		}
		if len(lines) == 1 && p.name == whole {
			series.Name = ""
		}
		c.Add(series)
	}
	if len(limits) > 0 && len(lines) > 1 {
		c.Note = strings.TrimPrefix(c.Note+"; limits are for the line “"+whole+"”", "; ")
	}
	fitY(c, 4, m.Unit)
	return c
}

func percentileName(share float64) string {
	if share == 0 {
		return "min"
	}
	return "p" + strconv.FormatFloat(math.Round(share*1e6)/1e4, 'f', -1, 64)
}
