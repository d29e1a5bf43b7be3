package plot

import (
	"cmp"
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/report/chart"
	"github.com/loadbot-project/loadbot/internal/result/story"
)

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
	miss := storyChart(s, "Prediction error", metric.Metres,
		gauge{chart.Series{Name: "predicted to true", Colour: chart.Pink, Style: chart.Area}, func(m story.Moment) (float64, bool) {
			if m.Place == nil {
				return 0, false
			}
			return m.Place.Miss(), true
		}})
	charts := slices.DeleteFunc([]*chart.Chart{queue, lead, miss, corrections(s)}, func(c *chart.Chart) bool { return len(c.Stops) == 0 })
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

// corrections gives each correction a dot at its distance. Of very many, it keeps the farthest.
func corrections(s *story.Story) *chart.Chart {
	const most = 1200
	kept := slices.SortedStableFunc(slices.Values(s.Corrections), func(a, b story.Correction) int { return cmp.Compare(b.Metres, a.Metres) })
	kept = slices.SortedStableFunc(slices.Values(kept[:min(len(kept), most)]), func(a, b story.Correction) int { return cmp.Compare(a.At, b.At) })
	c := &chart.Chart{Title: "Corrections", Note: unitWords(metric.Metres)}
	var stems, dots []chart.Point
	for _, correction := range kept {
		at := chart.Point{X: correction.At.Float(), Y: correction.Metres}
		stems, dots = append(stems, chart.Point{X: at.X}, at, chart.Gap), append(dots, at)
		c.Stops = append(c.Stops, chart.Stop{Point: at, Title: story.Clock(correction.At), Readings: []chart.Reading{
			{Name: "cause", Value: correction.Why()}, {Name: "distance", Value: correction.Distance()},
			{Name: "replayed", Value: units.Plural(correction.ReplayedTicks, "tick")},
		}})
	}
	c.Add(chart.Series{Colour: chart.Red, Style: chart.Hairline, Points: stems})
	c.Add(chart.Series{Name: "corrected by", Colour: chart.Red, Style: chart.Dots, Points: dots})
	fitY(c, 2, metric.Metres)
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

// StoryPath draws the predicted path against the true one, in the two
// dimensions along which the bot moved most, and to one scale.
func StoryPath(s *story.Story) []*chart.Chart {
	var places []*story.Place
	for _, m := range s.Moments {
		if m.Place != nil {
			places = append(places, m.Place)
		}
	}
	if places == nil {
		return nil
	}
	across, up := widest(places)
	flat := func(v play.Vec) chart.Point { return chart.Point{X: partsOfVec(v)[across], Y: partsOfVec(v)[up]} }
	c := &chart.Chart{Title: "Predicted path against the true one", Scatter: true, Tall: true, Square: true}
	var predicted, actual, missed []chart.Point
	for _, p := range places {
		predicted, actual = append(predicted, flat(p.Predicted)), append(actual, flat(p.True))
		if p.Miss() > 0 {
			missed = append(missed, flat(p.Predicted))
		}
		c.Stops = append(c.Stops, chart.Stop{
			Point: flat(p.True), Title: story.Clock(p.At), Readings: []chart.Reading{reading("prediction error", chart.Pink, p.Miss(), true, metric.Metres)},
		})
	}
	c.Add(chart.Series{Name: "true", Colour: chart.Blue, Style: chart.Line, Points: actual})
	c.Add(chart.Series{Name: "predicted", Colour: chart.Orange, Style: chart.Dashed, Points: predicted})
	c.Add(chart.Series{Name: "mispredicted", Colour: chart.Pink, Style: chart.Specks, Points: missed})
	c.Add(chart.Series{Name: "start", Colour: chart.Blue, Style: chart.Halo, Points: actual[:1]})
	xs, ys := c.Extent()
	half := max(slices.Max(xs)-slices.Min(xs), slices.Max(ys)-slices.Min(ys), 1) * 0.55
	c.X, c.Y = around(xs, half), around(ys, half)
	c.X.Title, c.Y.Title = withUnit("xyz"[across:across+1], metric.Metres), withUnit("xyz"[up:up+1], metric.Metres)
	return []*chart.Chart{c}
}

func partsOfVec(v play.Vec) [3]float64 { return [3]float64{v.X, v.Y, v.Z} }

// widest leaves out the dimension with the least movement.
func widest(places []*story.Place) (across, up int) {
	low, high := partsOfVec(places[0].True), partsOfVec(places[0].True)
	var spans [3]float64
	for _, p := range places {
		for i, at := range partsOfVec(p.True) {
			low[i], high[i] = min(low[i], at), max(high[i], at)
			spans[i] = high[i] - low[i]
		}
	}
	switch slices.Min(spans[:]) {
	case spans[2]:
		return 0, 1
	case spans[1]:
		return 0, 2
	}
	return 1, 2
}

// around returns an axis that reaches half each way from the middle of values.
func around(values []float64, half float64) chart.Axis {
	middle := (slices.Min(values) + slices.Max(values)) / 2
	a := axisOf([]float64{middle - half, middle + half}, 7, metric.Metres)
	a.Min, a.Max = middle-half, middle+half
	a.Ticks = slices.DeleteFunc(a.Ticks, func(t chart.Tick) bool { return t.At < a.Min || t.At > a.Max })
	return a
}
