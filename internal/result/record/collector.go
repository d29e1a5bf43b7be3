package record

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/aggregate"
)

// A Collector keeps the samples of one worker. It and its recorders are used
// from one goroutine at a time, and so need no lock.
type Collector struct {
	// Load, unless nil, tells what the server carries as a gauge is read.
	Load func() aggregate.Load

	layout *Layout
	index  int
	routes []route
	// cursor is where the last sample fell, and so where the next most likely will.
	cursor cursor
	// leftOut holds the spans that the figures leave out, in order.
	leftOut []blame.Interval
	// samples are those since the last Drain, and drained the totals of all before.
	samples
	drained Progress
	bots    []*Recorder
	shared  *Recorder
	// slices holds what the tracks have not been handed yet.
	slices map[sliceKey]*result.Slice

	// connected bots have been so for connected×now − offsetMicros in all,
	// with those that have gone.
	connected, offsetMicros int64
}

// A cursor is a stretch of time within one segment and one point.
type cursor struct {
	from, until time.Duration
	// bin is the place of the segment's accumulator.
	segment, bin int
	// measured is false in the warm-up.
	measured bool
	point    *accumulator
}

// NewCollector returns a collector for one worker.
func (l *Layout) NewCollector() *Collector {
	c := l.newCollector()
	l.mu.Lock()
	defer l.mu.Unlock()
	c.index = len(l.published)
	l.published = append(l.published, Progress{})
	return c
}

func (l *Layout) newCollector() *Collector {
	c := &Collector{layout: l, routes: l.routes, samples: l.newSamples(), slices: map[sliceKey]*result.Slice{}}
	c.shared = c.newRecorder(-1, len(l.spec.Groups), -1)
	return c
}

// Bot returns the recorder for all the lives of one bot. Group and target are
// indices into the Spec's lists; target is -1 if there is none.
func (c *Collector) Bot(number, group, target int) *Recorder {
	r := c.newRecorder(number, group, target)
	r.segments = make([]botSegment, len(c.layout.cuts)-1)
	c.bots = append(c.bots, r)
	return r
}

// Shared returns the recorder for samples that belong to no bot. They count
// in the overall figures and in no group's.
func (c *Collector) Shared() *Recorder { return c.shared }

// SharedIn is Shared for samples that do belong to a group, unless that is "", or to a target, unless that is -1.
func (c *Collector) SharedIn(group string, target int) *Recorder {
	index := slices.Index(c.layout.spec.Groups, group)
	if index < 0 {
		index = len(c.layout.spec.Groups)
	}
	return c.newRecorder(-1, index, target)
}

func (c *Collector) newRecorder(number, group, target int) *Recorder {
	r := &Recorder{collector: c, kickoff: c.layout.spec.kickoffOf(target), number: int32(number), group: int32(group), targetIndex: -1}
	if r.kickoff != nil {
		r.inLobby, r.playFrom = true, forever
	}
	r.accumulators = c.accumulatorsOf(group, r.inLobby)
	if len(c.layout.spec.Targets) > 0 {
		r.setTarget(target)
	}
	return r
}

func (c *Collector) accumulatorsOf(group int, inLobby bool) []*accumulator {
	if inLobby {
		group += len(c.groups) / 2
	}
	if c.groups[group] == nil {
		c.groups[group] = make([]*accumulator, 2*(len(c.layout.cuts)-1))
	}
	return c.groups[group]
}

// seek moves the cursor to at. It reports false if a sample stamped at does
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
	c.cursor = cursor{
		from: max(from, l.cuts[segment]), until: from + min(c.timeline.step, l.cuts[segment+1]-from),
		segment: segment, bin: segment, measured: at >= l.spec.Warmup, point: point,
	}
	c.heedLeftOut(at)
	return true
}

// LeaveOut keeps apart the samples that are stamped within a span, from now on, and reports whether any of it is new.
// It must not begin before the last did.
func (c *Collector) LeaveOut(span blame.Interval) bool {
	switch last := len(c.leftOut) - 1; {
	case last < 0 || span.From > c.leftOut[last].Until:
		c.leftOut = append(c.leftOut, span)
	case span.Until > c.leftOut[last].Until:
		c.leftOut[last].Until = span.Until
	default:
		return false
	}
	c.cursor = cursor{}
	return true
}

// Measures reports whether the overall figures take the recorder's samples of a time.
func (r *Recorder) Measures(at time.Duration) bool {
	leftOut := r.collector.leftOut
	next := sort.Search(len(leftOut), func(i int) bool { return leftOut[i].Until > at })
	return at >= r.WarmupEnd() && at < r.collector.layout.spec.end() && (next == len(leftOut) || at < leftOut[next].From)
}

// heedLeftOut narrows the cursor to one side of the edges of what is left out.
func (c *Collector) heedLeftOut(at time.Duration) {
	w := &c.cursor
	next := sort.Search(len(c.leftOut), func(i int) bool { return c.leftOut[i].Until > at })
	if next > 0 {
		w.from = max(w.from, c.leftOut[next-1].Until)
	}
	switch {
	case next == len(c.leftOut):
	case at < c.leftOut[next].From:
		w.until = min(w.until, c.leftOut[next].From)
	default:
		w.from, w.until = max(w.from, c.leftOut[next].From), min(w.until, c.leftOut[next].Until)
		w.bin += len(c.layout.cuts) - 1
	}
}

// A Recorder takes the samples of one bot. It implements metric.Recorder, and
// ignores metrics that the run does not measure.
type Recorder struct {
	collector *Collector
	// follower is also given the samples of the metrics that followed marks, by ID.
	follower metric.Recorder
	followed []bool
	// accumulators is the group's, by segment.
	accumulators []*accumulator
	target       *accumulator
	// segments is nil for the shared recorder.
	segments []botSegment
	own      botTally
	// kickoff, unless nil, is what it waits for. Meanwhile it is inLobby, with its samples kept apart, and playFrom is forever.
	playFrom time.Duration
	kickoff  *Kickoff
	inLobby  bool
	// stays holds those at earlier targets.
	stays []stay

	// connected players have been credited with their time up to since.
	since                      time.Duration
	connected                  int32
	number, group, targetIndex int32
}

// Follow gives another recorder all samples of the metrics that are marked, by ID. Unlike a Tee, it costs the other metrics no call.
func (r *Recorder) Follow(follower metric.Recorder, marked []bool) {
	r.follower, r.followed = follower, marked
}

func (r *Recorder) follows(id metric.ID) bool { return int(id) < len(r.followed) && r.followed[id] }

// Observe adds a sample to a distribution or a gauge. A distribution clamps one
// that is negative, not a number or too large, and the result says so.
func (r *Recorder) Observe(id metric.ID, at time.Duration, value float64) {
	r.ObserveCause(id, at, "", value)
}

// ObserveCause is Observe, and adds the sample to one of a distribution's causes too.
func (r *Recorder) ObserveCause(id metric.ID, at time.Duration, cause string, value float64) {
	if r.follows(id) {
		r.follower.ObserveCause(id, at, cause, value)
	}
	if at < r.playFrom && !r.admits(id, at) {
		return
	}
	c := r.collector
	if int(id) >= len(c.routes) {
		return
	}
	route, w := &c.routes[id], &c.cursor
	if !route.distribution {
		r.read(route, at, value)
		return
	}
	if (at < w.from || at >= w.until) && !c.seek(at, route.wholeRun) {
		return
	}
	steps, clamped := aggregate.ToSteps(value, route.whole)
	r.accumulator(w.bin).histogram(route.slot, route.precision).Record(steps, clamped)
	if id != metric.ClientGap { // the commonest sample, and the least telling over time
		w.point.histogram(route.slot, route.timeline).Record(steps, clamped)
	}
	if r.pastWarmup() || route.wholeRun {
		if r.target != nil && route.perTarget {
			r.target.histogram(route.slot, aggregate.Coarse).Record(steps, clamped)
		}
		r.own[route.perBot] = max(r.own[route.perBot], steps+1)
	}
	if route.tracked {
		r.trackSteps(id, at, "", steps, clamped)
	}
	if cause != "" && route.split {
		r.observeCause(id, at, cause, steps, clamped)
	}
}

func (r *Recorder) observeCause(id metric.ID, at time.Duration, cause string, steps int64, clamped bool) {
	c := r.collector
	route := &c.routes[id]
	m := &c.layout.distributions[route.slot]
	r.accumulator(c.cursor.bin).observeCause(m, cause, route.precision, steps, clamped)
	if r.target != nil && route.perTarget && (r.pastWarmup() || route.wholeRun) {
		r.target.observeCause(m, cause, aggregate.Coarse, steps, clamped)
	}
	r.trackSteps(id, at, cause, steps, clamped)
}

// read takes a sample, if it is a gauge's and a number.
func (r *Recorder) read(route *route, at time.Duration, value float64) {
	c := r.collector
	if route.counter {
		c.layout.observed[route.slot].Store(true)
	}
	if !route.gauge || math.IsNaN(value) || !c.seek(at, false) {
		return
	}
	load := aggregate.UnknownLoad
	if c.Load != nil {
		load = c.Load()
	}
	gauge, add := &c.layout.gauges[route.slot], func(m *result.Metric) {
		m.Readings = cmp.Or(m.Readings, new(aggregate.Gauge))
		m.Readings.Record(at, value, load)
		m.Count = m.Readings.Count
	}
	add(r.accumulator(c.cursor.segment).rareOf(gauge))
	add(c.cursor.point.rareOf(gauge))
	if r.target != nil && r.pastWarmup() {
		add(r.target.rareOf(gauge))
	}
	r.track(gauge.ID, at, "", 1, add)
}

// Count adds n to a counter, unless n is negative.
func (r *Recorder) Count(id metric.ID, at time.Duration, n int) { r.CountCause(id, at, "", n) }

// CountCause adds n to a counter and to one of its causes.
func (r *Recorder) CountCause(id metric.ID, at time.Duration, cause string, n int) {
	if r.follows(id) {
		r.follower.CountCause(id, at, cause, n)
	}
	if at < r.playFrom && !r.admits(id, at) {
		return
	}
	c := r.collector
	if int(id) >= len(c.routes) || n <= 0 {
		return
	}
	route, w := &c.routes[id], &c.cursor
	if !route.counter || (at < w.from || at >= w.until) && !c.seek(at, route.wholeRun) {
		return
	}
	count, a := int64(n), r.accumulator(w.bin)
	a.counts[route.slot] += count
	w.point.counts[route.slot] += count
	if id == metric.Corrections && r.segments != nil {
		r.segments[w.segment].corrections += count
	}
	if r.pastWarmup() || route.wholeRun {
		if r.target != nil {
			r.target.counts[route.slot] += count
		}
		r.own[route.perBot] += count
	}
	if cause != "" || route.tracked {
		r.countRare(route, at, cause, count)
	}
}

// countRare does what few counts need, which keeps calls out of the common path.
func (r *Recorder) countRare(route *route, at time.Duration, cause string, n int64) {
	counter, w := &r.collector.layout.counters[route.slot], &r.collector.cursor
	r.track(counter.ID, at, "", n, func(*result.Metric) {})
	if cause == "" {
		return
	}
	r.track(counter.ID, at, cause, n, func(*result.Metric) {})
	r.accumulator(w.bin).countCause(counter, cause, n)
	if r.target != nil && (r.pastWarmup() || route.wholeRun) {
		r.target.countCause(counter, cause, n)
	}
}

func (r *Recorder) accumulator(bin int) *accumulator {
	if r.accumulators[bin] == nil {
		r.accumulators[bin] = r.collector.layout.newAccumulator()
	}
	return r.accumulators[bin]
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
	r.trackConnected(at, by, false)
	r.connected += by
	r.collector.connected += int64(by)
	r.collector.offsetMicros += int64(by) * at.Microseconds()
}

// credit shares out the connected time up to until, on both sides of a Kickoff.
func (r *Recorder) credit(until time.Duration) {
	if r.playFrom == forever {
		r.heedKickoff(until)
	}
	r.shareOut(until)
}

// settle is credit for a Drain, which must change nothing that follows. So it leaves a Kickoff for the next sample to find.
func (r *Recorder) settle(until time.Duration) {
	if r.connected == 0 {
		return
	}
	if r.inLobby {
		if began, ok := r.kickoff.At(); ok {
			until = min(until, began)
		}
	}
	r.shareOut(until)
}

// shareOut divides the connected time up to until among segments and points.
func (r *Recorder) shareOut(until time.Duration) {
	c, w := r.collector, &r.collector.cursor
	for at := r.since; r.connected > 0 && at <= until && c.seek(at, false); at = w.until {
		if at > r.since && at == c.layout.cuts[w.segment] {
			r.accumulator(w.segment).botsAtStart += int64(r.connected)
		}
		if at > r.since && at%c.timeline.step == 0 {
			w.point.botsAtStart += int64(r.connected)
		}
		// Cutting each end to a microsecond, not the length, makes the parts
		// add up to the same whole however the time is divided.
		micros := int64(r.connected) * (min(until, w.until).Microseconds() - at.Microseconds())
		r.accumulator(w.bin).botMicros += micros
		w.point.botMicros += micros
		if r.segments != nil {
			r.segments[w.segment].micros += micros
		}
		if r.target != nil && r.pastWarmup() {
			r.target.botMicros += micros
		}
	}
	r.since = max(r.since, until)
}
