package plot

import (
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/report/chart"
	"github.com/loadbot-project/loadbot/internal/result"
)

// A panel is one chart of a run's timeline. Its traces share a unit.
type panel struct {
	title  string
	traces []trace
	// onlyIfAny leaves out a panel that stayed at 0.
	onlyIfAny bool
	// onlyWith, unless empty, names a metric without which the panel is left out.
	onlyWith string
	// unless names a metric that, if it has samples, makes the panel needless.
	unless string
}

type trace struct {
	name   string
	metric string
	stat   result.Stat
	colour chart.Colour
	style  chart.Style
}

func traceOf(name string, id metric.ID, stat result.Stat, colour chart.Colour, style chart.Style) trace {
	return trace{name, result.NameOf(id), stat, colour, style}
}

// spread shows the middle of a distribution and its tail.
func spread(title string, id metric.ID, tail result.Stat) panel {
	return panel{title: title, traces: []trace{
		traceOf("mean", id, result.Mean, chart.Blue, chart.Area), traceOf(string(tail), id, tail, chart.Purple, chart.Hairline),
	}}
}

const bufferTitle = "Queue depth and target"

var panels = []panel{
	{title: bufferTitle, traces: []trace{
		traceOf("mean depth", metric.InputQueueDepth, result.Mean, chart.Blue, chart.Area),
		traceOf("mean target", metric.BufferTarget, result.Mean, chart.Orange, chart.Line),
	}},
	spread("Queue delay", metric.InputQueueDelay, result.P99),
	spread("Dilation", metric.Dilation, result.Max),
	{title: "Repeated inputs", traces: []trace{traceOf("share of ticks", metric.InputsRepeated, result.Ratio, chart.Teal, chart.Area)}},
	{title: "Frozen ticks", traces: []trace{traceOf("share of ticks", metric.FrozenTicks, result.Ratio, chart.Teal, chart.Area)}, onlyIfAny: true},
	{title: "Corrections", traces: []trace{traceOf("rate", metric.Corrections, result.Rate, chart.Pink, chart.Area)}},
	spread("Tick time", metric.TickTime, result.P99),
	spread("Server CPU", metric.ServerCPU, result.Max),
	spread("Server memory", metric.ServerMemory, result.Max),
	spread("Round trip", metric.RTT, result.P99),
	spread("Time between snapshots", metric.SnapshotGap, result.P99),
	{title: "Longest time between packets", unless: result.NameOf(metric.SnapshotGap), traces: []trace{
		traceOf("as they reached a bot", metric.DownlinkGap, result.Max, chart.Blue, chart.Area),
		traceOf("as the server sent them", metric.ServerGap, result.Max, chart.Purple, chart.Line),
	}},
	{title: "Joins", onlyWith: result.NameOf(metric.JoinRetries), traces: []trace{
		traceOf("joined", metric.BotsJoined, result.Count, chart.Blue, chart.Area), traceOf("retried", metric.JoinRetries, result.Count, chart.Amber, chart.Line),
	}},
	{title: "Bots lost", onlyIfAny: true, traces: []trace{
		traceOf("failed", metric.BotsFailed, result.Count, chart.Amber, chart.Area), traceOf("dropped", metric.BotsDropped, result.Count, chart.Red, chart.Area),
	}},
}

// ownPanels shows a driver's own metrics.
func ownPanels(r *result.Result) (own []panel) {
	const most = 8
	for _, name := range r.Metrics.Names() {
		if result.IsStandard(name) {
			continue
		}
		stat := result.Rate
		if r.Metrics[name].Kind != metric.Counter {
			stat = result.Mean
		}
		own = append(own, panel{title: name, traces: []trace{{string(stat), name, stat, chart.Teal, chart.Area}}})
	}
	return own[:min(len(own), most)]
}

// RunTimeline charts a run over time. It returns nil for one too short to have a point.
func RunTimeline(r *result.Result) *chart.Timeline {
	if len(r.Timeline) == 0 {
		return nil
	}
	s := shadingOf(r)
	var charts []*chart.Chart
	for _, p := range slices.Concat(panels, ownPanels(r)) {
		if p.onlyWith != "" && r.Metrics[p.onlyWith] == nil || r.Metrics.Count(p.unless) > 0 {
			continue
		}
		c, unit := p.chart(r, s)
		_, ys := c.Extent()
		if len(ys) == 0 || p.onlyIfAny && slices.Max(ys) == 0 {
			continue
		}
		steps := 2
		if c.Tall = len(charts) == 0; c.Tall {
			steps = 4
		}
		if p.title == bufferTitle {
			markLevels(c, r, s)
		}
		fitY(c, steps, unit)
		charts = append(charts, c)
	}
	charts = append(charts, botsChart(r, s))
	if trouble := blameChart(r, s); trouble != nil {
		charts = slices.Insert(charts, 1, trouble)
	}
	return s.over(charts, chart.Time(0, axisEnd(r)))
}

// axisEnd leaves a run that is going on some room, so that its lines grow and only seldom shift.
func axisEnd(r *result.Result) float64 {
	last := r.Timeline[len(r.Timeline)-1].At.Float()
	if !r.Run.Interim {
		return last
	}
	end := 30.0
	for end < last {
		end *= 1.25
	}
	return max(min(end, r.Run.Duration.Float()), last)
}

// stopAt returns the stop in the middle of a point of the timeline, with no readings.
func stopAt(r *result.Result, i int, s shading) chart.Stop {
	from, until := r.PointStart(i), r.Timeline[i].At
	return chart.Stop{
		Point: chart.Point{X: (from.Float() + until.Float()) / 2},
		Title: from.String() + " to " + until.String() + s.during(from.Float(), until.Float()),
	}
}

func (p panel) chart(r *result.Result, s shading) (c *chart.Chart, unit metric.Unit) {
	c = &chart.Chart{Title: p.title}
	for i := range r.Timeline {
		c.Stops = append(c.Stops, stopAt(r, i, s))
	}
	for _, t := range p.traces {
		m := r.Metrics[t.metric]
		if m == nil {
			continue
		}
		unit = result.UnitOf(m.Definition, t.stat)
		series := chart.Series{Name: t.name, Colour: t.colour, Style: t.style}
		for i := range c.Stops {
			stop := &c.Stops[i]
			value, ok := r.AtPoint(i, result.Figure{Metric: t.metric, Stat: t.stat})
			stop.Readings = append(stop.Readings, reading(t.name, t.colour, value, ok, unit))
			if m.Kind == metric.Counter {
				// A count belongs to its whole stretch, and a slope would invent values.
				series.Points = append(series.Points, pointOrGap(r.PointStart(i).Float(), value, ok), pointOrGap(r.Timeline[i].At.Float(), value, ok))
			} else {
				series.Points = append(series.Points, pointOrGap(stop.X, value, ok))
			}
		}
		c.Add(series)
	}
	c.Note = unitWords(unit)
	return c, unit
}

func botsChart(r *result.Result, s shading) *chart.Chart {
	c := &chart.Chart{Title: "Bots"}
	series := chart.Series{Name: "connected", Colour: chart.Grey, Style: chart.Area}
	for i, point := range r.Timeline {
		stop := stopAt(r, i, s)
		stop.Readings = []chart.Reading{reading(series.Name, series.Colour, point.Bots, true, "")}
		c.Stops, series.Points = append(c.Stops, stop), append(series.Points, chart.Point{X: stop.X, Y: point.Bots})
	}
	c.Add(series)
	fitY(c, 2, "")
	return c
}

// markLevels draws the mean target before, during and after a lone spell of
// link events, since a few bots' target is too jumpy to show its level.
func markLevels(c *chart.Chart, r *result.Result, s shading) {
	if len(s.spells) != 1 {
		return
	}
	spell, end := s.spells[0], r.Timeline[len(r.Timeline)-1].At.Float()
	levels := chart.Series{Name: "target's level around the events", Colour: chart.Orange, Style: chart.Dashed}
	for _, part := range []chart.Band{
		{Name: "before", Until: spell.From}, {Name: "during", From: spell.From, Until: spell.Until}, {Name: "after", From: spell.Until, Until: end},
	} {
		mean, ok := meanOver(r, result.NameOf(metric.BufferTarget), part.From, part.Until)
		if !ok || part.Until-part.From < end/10 {
			continue
		}
		levels.Points = append(levels.Points, chart.Point{X: part.From, Y: mean}, chart.Point{X: part.Until, Y: mean}, chart.Gap)
		c.Labels = append(c.Labels, chart.Label{Point: chart.Point{X: (part.From + part.Until) / 2, Y: mean}, Text: part.Name + " " + units.Number(mean)})
	}
	c.Add(levels)
}

// meanOver is a distribution's mean in the points whose middle lies in a stretch.
func meanOver(r *result.Result, name string, from, until float64) (float64, bool) {
	var sum, count float64
	for i, point := range r.Timeline {
		middle := (r.PointStart(i).Float() + point.At.Float()) / 2
		if mean, ok := point.Metrics[name].Stat(result.Mean); ok && middle >= from && middle < until {
			n := float64(point.Metrics[name].Count)
			sum, count = sum+mean*n, count+n
		}
	}
	return sum / count, count > 0
}
