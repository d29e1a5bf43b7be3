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
func Percentiles(r *result.Result) (charts []*chart.Chart) {
	var names []string
	for _, id := range plotted {
		names = append(names, standard[id].Name)
	}
	limits := map[string][]chart.Level{}
	for _, t := range r.Thresholds {
		if f, err := rule.For(r).ParseFigure(t.Figure); err == nil && f.Stat != result.Count {
			limits[f.Metric] = append(limits[f.Metric], limitOf(t))
			if !slices.Contains(names, f.Metric) {
				names = append(names, f.Metric)
			}
		}
	}
	for _, name := range names {
		if m := r.Metrics[name]; m != nil && m.Kind == metric.Distribution && m.Count > 0 {
			charts = append(charts, percentileChart(m, partsOf(r, name), limits[name]))
		}
	}
	return charts
}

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
			place := result.Figure{Metric: standard[metric.InputLatency].Name, Stat: result.P99, Phase: p.name}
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

func percentileChart(m *result.Metric, parts []part, limits []chart.Level) *chart.Chart {
	const mostNines = 5
	nines := int(min(max(math.Ceil(math.Log10(float64(m.Count))), 1), mostNines))
	c := &chart.Chart{Title: m.Name, Note: unitWords(m.Unit), X: chart.Axis{Max: float64(nines)}, Levels: limits}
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
	for i, p := range append([]part{{"all", m}}, parts...) {
		series := chart.Series{Name: p.name, Colour: chart.Palette[i], Style: chart.Line}
		if i == 0 {
			series.Style = chart.Area
		}
		for j, share := range shares {
			value, ok := p.Percentile(share)
			c.Stops[j].Readings = append(c.Stops[j].Readings, reading(p.name, series.Colour, value, ok, m.Unit))
			series.Points = append(series.Points, pointOrGap(c.Stops[j].X, value, ok))
		}
		if len(parts) == 0 {
			series.Name = ""
		}
		c.Add(series)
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
