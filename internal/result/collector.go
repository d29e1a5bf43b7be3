package result

import (
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
)

// A Collector keeps the samples of one worker. It and its recorders are used
// from one goroutine at a time, and so need no lock.
type Collector struct {
	layout *Layout
	index  int
	routes []route
	// window is where the last sample fell, and so where the next most likely will.
	window window
	// groups holds each group's sheets by segment, made when first written.
	// The extra, last group is for samples that belong to no bot.
	groups   [][]*sheet
	targets  []*sheet
	timeline timeline
	bots     []*Recorder
	shared   *Recorder

	// connected bots have been so for connected×now − offsetMicros in all,
	// with those that have gone.
	connected, offsetMicros int64
}

// A window is a stretch of time within one segment and one point.
type window struct {
	from, until time.Duration
	segment     int
	// measured is false in the warm-up.
	measured bool
	point    *sheet
}

// NewCollector returns a collector for one worker.
func (l *Layout) NewCollector() *Collector {
	c := &Collector{
		layout: l, routes: l.routes, timeline: timeline{step: stepFor(l.spec.Duration)},
		groups: make([][]*sheet, len(l.spec.Groups)+1), targets: make([]*sheet, len(l.spec.Targets)),
	}
	c.shared = c.newRecorder(-1, len(l.spec.Groups), -1)
	l.mu.Lock()
	defer l.mu.Unlock()
	c.index = len(l.published)
	l.published = append(l.published, Progress{})
	return c
}

// Bot returns the recorder for all the lives of one bot. Group and target are
// indices into the Spec's lists; target is -1 if there is none.
func (c *Collector) Bot(number, group, target int) *Recorder {
	r := c.newRecorder(number, group, target)
	r.segments = make([]botSegment, len(r.sheets))
	c.bots = append(c.bots, r)
	return r
}

// Shared returns the recorder for samples that belong to no bot. They count
// in the overall figures and in no group's.
func (c *Collector) Shared() *Recorder { return c.shared }

func (c *Collector) newRecorder(number, group, target int) *Recorder {
	if c.groups[group] == nil {
		c.groups[group] = make([]*sheet, len(c.layout.cuts)-1)
	}
	r := &Recorder{collector: c, sheets: c.groups[group], number: int32(number), group: int32(group), targetIndex: -1}
	if target >= 0 && len(c.targets) > 0 {
		if c.targets[target] == nil {
			c.targets[target] = c.layout.newSheet()
		}
		r.target, r.targetIndex = c.targets[target], int32(target)
	}
	return r
}

// seek moves the window to at. It reports false if a sample stamped at does
// not count, which wholeRun overrules.
func (c *Collector) seek(at time.Duration, wholeRun bool) bool {
	l := c.layout
	end := l.spec.end()
	if at >= end && !wholeRun {
		return false
	}
	at = min(max(at, 0), end-1)
	segment := l.segmentAt(at)
	point, from := c.timeline.pointAt(at, l)
	c.window = window{
		from: max(from, l.cuts[segment]), until: from + min(c.timeline.step, l.cuts[segment+1]-from),
		segment: segment, measured: at >= l.spec.Warmup, point: point,
	}
	return true
}

// A Recorder takes the samples of one bot. It implements metric.Recorder, and
// ignores metrics that the run does not measure.
type Recorder struct {
	collector *Collector
	// sheets is the group's, by segment.
	sheets []*sheet
	target *sheet
	// segments is nil for the shared recorder.
	segments []botSegment
	own      botTally

	// connected players have been credited with their time up to since.
	since                      time.Duration
	connected                  int32
	number, group, targetIndex int32
}

// Observe adds a sample to a distribution. One that is negative, not a number
// or too large is clamped, and the result says so.
func (r *Recorder) Observe(id metric.ID, at time.Duration, value float64) {
	c := r.collector
	if int(id) >= len(c.routes) {
		return
	}
	route, w := &c.routes[id], &c.window
	if !route.distribution || (at < w.from || at >= w.until) && !c.seek(at, route.wholeRun) {
		return
	}
	steps, clamped := toSteps(value, route.whole)
	r.sheet(w.segment).histogram(route.slot, c.layout.precisionOf(route)).record(steps, clamped)
	w.point.histogram(route.slot, route.timeline).record(steps, clamped)
	if !w.measured && !route.wholeRun {
		return
	}
	if r.target != nil && route.perTarget {
		r.target.histogram(route.slot, coarse).record(steps, clamped)
	}
	r.own[route.blame] = max(r.own[route.blame], steps)
}

func (l *Layout) precisionOf(r *route) precision {
	if r.whole {
		return fine
	}
	return l.precision
}

func toSteps(value float64, whole bool) (steps int64, clamped bool) {
	if !whole {
		// The conversion forbids a fused multiply-add, which some CPUs round differently.
		value = float64(value * stepsPerUnit)
	}
	switch value += 0.5; {
	case value >= maxSteps+1:
		return maxSteps, true
	case value >= 0:
		return int64(value), false
	}
	return 0, true
}

// Count adds n to a counter, unless n is negative.
func (r *Recorder) Count(id metric.ID, at time.Duration, n int) { r.CountCause(id, at, "", n) }

// CountCause adds n to a counter and to one of its causes.
func (r *Recorder) CountCause(id metric.ID, at time.Duration, cause string, n int) {
	c := r.collector
	if int(id) >= len(c.routes) || n <= 0 {
		return
	}
	route, w := &c.routes[id], &c.window
	if !route.counter || (at < w.from || at >= w.until) && !c.seek(at, route.wholeRun) {
		return
	}
	count, s := int64(n), r.sheet(w.segment)
	s.counts[route.slot] += count
	w.point.counts[route.slot] += count
	if cause != "" {
		s.countCause(route.slot, cause, count)
	}
	if id == metric.Corrections && r.segments != nil {
		r.segments[w.segment].corrections += count
	}
	if !w.measured && !route.wholeRun {
		return
	}
	if r.target != nil {
		r.target.counts[route.slot] += count
		if cause != "" {
			r.target.countCause(route.slot, cause, count)
		}
	}
	r.own[route.blame] += count
}

func (r *Recorder) sheet(segment int) *sheet {
	if r.sheets[segment] == nil {
		r.sheets[segment] = r.collector.layout.newSheet()
	}
	return r.sheets[segment]
}

// Connect starts the connected time that rates are measured against. On the
// shared recorder, each call adds a player.
func (r *Recorder) Connect(at time.Duration) { r.changeConnected(at, 1) }

// Disconnect undoes a Connect, and does nothing without one.
func (r *Recorder) Disconnect(at time.Duration) {
	if r.connected > 0 {
		r.changeConnected(at, -1)
	}
}

func (r *Recorder) changeConnected(at time.Duration, by int32) {
	r.credit(at)
	r.connected += by
	r.collector.connected += int64(by)
	r.collector.offsetMicros += int64(by) * at.Microseconds()
}

// credit shares out the connected time up to until among segments and points.
func (r *Recorder) credit(until time.Duration) {
	c, w := r.collector, &r.collector.window
	for at := r.since; r.connected > 0 && at < until && c.seek(at, false); at = w.until {
		// Cutting each end to a microsecond, not the length, makes the parts
		// add up to the same whole however the time is divided.
		micros := int64(r.connected) * (min(until, w.until).Microseconds() - at.Microseconds())
		r.sheet(w.segment).botMicros += micros
		w.point.botMicros += micros
		if r.segments != nil {
			r.segments[w.segment].micros += micros
		}
		if r.target != nil && w.measured {
			r.target.botMicros += micros
		}
	}
	r.since = max(r.since, until)
}
