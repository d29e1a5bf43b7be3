package plot

import (
	"cmp"
	"math"
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/report/chart"
	"github.com/loadbot-project/loadbot/internal/result/story"
)

// mostPoints bounds a chart, however long the story.
const mostPoints = 1200

// leastLeap is in metres. A shorter correction is a snap-back however rare, and what a reader has come to see.
const leastLeap = 5

// A gauge reads one value of a story's moments.
type gauge struct {
	chart.Series
	read func(story.Moment) (float64, bool)
}

// StoryTimeline charts one bot's queue, lead, errors of prediction and corrections. It
// returns nil if the bot measured none of them.
func StoryTimeline(s *story.Story) *chart.Timeline {
	queue := storyChart(s, bufferTitle, metric.Inputs,
		gauge{chart.Series{Name: "depth", Colour: chart.Blue, Style: chart.Hairline}, func(m story.Moment) (float64, bool) { return m.Depth.Value() }},
		gauge{chart.Series{Name: "target", Colour: chart.Orange, Style: chart.Line}, func(m story.Moment) (float64, bool) { return m.Target.Value() }})
	queue.Tall = true
	queue.Add(repeats(s))
	lead := storyChart(s, "Lead", metric.Milliseconds,
		gauge{chart.Series{Name: "input to its tick", Colour: chart.Purple, Style: chart.Area}, func(m story.Moment) (float64, bool) { return m.Lead.Value() }})
	charts := slices.DeleteFunc([]*chart.Chart{queue, lead, misses(s), corrections(s)}, func(c *chart.Chart) bool { return len(c.Stops) == 0 })
	if len(charts) == 0 {
		return nil
	}
	return newShading(s.Warmup, s.Phases, s.LinkEvents, (s.Until-s.From).Float()).over(charts, chart.Time(s.From.Float(), s.Until.Float()))
}

// storyChart joins a gauge's samples, but not across a second without any.
func storyChart(s *story.Story, title string, unit metric.Unit, gauges ...gauge) *chart.Chart {
	c := &chart.Chart{Title: title, Note: unitWords(unit)}
	for i, m := range s.Moments {
		stop := chart.Stop{Point: chart.Point{X: m.At.Float()}, Title: story.Clock(m.At)}
		for j := range gauges {
			g := &gauges[j]
			value, ok := g.read(m)
			if !ok {
				continue
			}
			if last := len(g.Points) - 1; last >= 0 && s.Moments[i-1].At.Float()-g.Points[last].X > 1 {
				g.Points = append(g.Points, chart.Gap)
			}
			g.Points = append(g.Points, chart.Point{X: stop.X, Y: value})
			stop.Readings = append(stop.Readings, reading(g.Name, g.Colour, value, true, unit))
		}
		if stop.Readings != nil {
			c.Stops = append(c.Stops, stop)
		}
	}
	// Gauges are sampled at different rates, and a reader wants them together.
	partial := func(stop chart.Stop) bool { return len(stop.Readings) < len(gauges) }
	if full := slices.DeleteFunc(slices.Clone(c.Stops), partial); len(full) > 0 {
		c.Stops = full
	}
	for _, g := range gauges {
		c.Add(g.Series)
	}
	fitY(c, 2*len(gauges), unit)
	return c
}

// ceiling is the top of the scale of corrections. Respawns and other rare leaps lie above it, since they would flatten the rest.
func ceiling(corrections []story.Correction) float64 {
	var all, usual []float64
	for _, c := range corrections {
		all = append(all, c.Metres)
		if c.Metres > 0 && c.Cause != metric.CauseRespawn {
			usual = append(usual, c.Metres)
		}
	}
	if usual == nil {
		return slices.Max(append(all, 0))
	}
	slices.Sort(usual)
	leap := max(10*usual[(len(usual)-1)*3/4], leastLeap)
	return slices.Max(slices.DeleteFunc(usual, func(metres float64) bool { return metres > leap }))
}

// pinOffScale marks, along the top of a chart whose axis is set, the points that lie above it.
func pinOffScale(c *chart.Chart, style chart.Style, points []chart.Point) {
	for i := range points {
		points[i].Y = c.Y.Max
	}
	for i := range c.Stops {
		c.Stops[i].Y = min(c.Stops[i].Y, c.Y.Max)
	}
	c.Add(chart.Series{Name: "off the scale", Colour: chart.Grey, Style: style, Points: points})
}

// misses charts how far the server's positions lay from the predicted ones. Of very many, it keeps the worst of each few.
func misses(s *story.Story) *chart.Chart {
	limit := math.Inf(1)
	if top := ceiling(s.Corrections); slices.ContainsFunc(s.Corrections, func(c story.Correction) bool { return c.Metres > top }) {
		limit = 3 * top // A miss may take several corrections to mend.
	}
	c := &chart.Chart{Title: "Prediction error", Note: unitWords(metric.Metres)}
	series := chart.Series{Name: "predicted to true", Colour: chart.Pink, Style: chart.Area}
	var above []chart.Point
	for few := range slices.Chunk(s.Tracks.Confirmed, len(s.Tracks.Confirmed)/mostPoints+1) {
		worst := slices.MaxFunc(few, func(a, b story.Place) int { return cmp.Compare(a.Miss.Length(), b.Miss.Length()) })
		at := chart.Point{X: worst.At.Float(), Y: worst.Miss.Length()}
		if last := len(c.Stops) - 1; last >= 0 && few[0].At.Float()-c.Stops[last].X > 1 {
			series.Points = append(series.Points, chart.Gap)
		}
		series.Points = append(series.Points, pointOrGap(at.X, at.Y, at.Y <= limit))
		if at.Y > limit {
			above = append(above, at)
		}
		c.Stops = append(c.Stops, chart.Stop{
			Point: at, Title: story.Clock(worst.At), Readings: []chart.Reading{reading(series.Name, series.Colour, at.Y, true, metric.Metres)},
		})
	}
	c.Add(series)
	fitY(c, 2, metric.Metres)
	pinOffScale(c, chart.Specks, above)
	return c
}

// corrections gives each correction a dot at its distance. Of very many, it keeps the farthest.
func corrections(s *story.Story) *chart.Chart {
	kept := slices.SortedStableFunc(slices.Values(s.Corrections), func(a, b story.Correction) int { return cmp.Compare(b.Metres, a.Metres) })
	kept = slices.SortedStableFunc(slices.Values(kept[:min(len(kept), mostPoints)]), func(a, b story.Correction) int { return cmp.Compare(a.At, b.At) })
	c := &chart.Chart{Title: "Corrections", Note: unitWords(metric.Metres), Y: axisOf([]float64{0, ceiling(kept)}, 2, metric.Metres)}
	var stems, dots, above []chart.Point
	for _, correction := range kept {
		at := chart.Point{X: correction.At.Float(), Y: correction.Metres}
		if at.Y > c.Y.Max {
			above = append(above, at)
		} else {
			stems, dots = append(stems, chart.Point{X: at.X}, at, chart.Gap), append(dots, at)
		}
		c.Stops = append(c.Stops, chart.Stop{Point: at, Title: story.Clock(correction.At), Readings: []chart.Reading{
			{Name: "cause", Value: correction.Why()}, {Name: "distance", Value: correction.Distance()},
			{Name: "replayed", Value: units.Plural(correction.ReplayedTicks, "tick")},
		}})
	}
	c.Add(chart.Series{Colour: chart.Red, Style: chart.Hairline, Points: stems})
	c.Add(chart.Series{Name: "corrected by", Colour: chart.Red, Style: chart.Dots, Points: dots})
	pinOffScale(c, chart.Dots, above)
	return c
}

// repeats puts a speck on the time axis wherever the server began to repeat inputs.
func repeats(s *story.Story) chart.Series {
	series := chart.Series{Name: "inputs repeated", Colour: chart.Teal, Style: chart.Specks}
	apart := (s.Until - s.From).Float() / 2000
	for _, e := range s.Events {
		if last := len(series.Points) - 1; e.Kind == story.Repeated && (last < 0 || e.At.Float()-series.Points[last].X > apart) {
			series.Points = append(series.Points, chart.Point{X: e.At.Float()})
		}
	}
	return series
}
