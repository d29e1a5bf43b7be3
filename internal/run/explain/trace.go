package explain

import (
	"math"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/estimate"
	"github.com/loadbot-project/loadbot/internal/result/story"
	"github.com/loadbot-project/loadbot/netem"
)

const (
	// maxMoments bounds the charts, however long the story.
	maxMoments = 1200
	// silenceTicks without a snapshot, and silenceMs, are worth telling.
	silenceTicks, silenceMs = 12, 200
)

// A trace is a flight.Listener that keeps what one bot records from one time until another.
type trace struct {
	from, until time.Duration
	// end is the run's, and step a moment's length.
	end, tick, step time.Duration
	// stop ends the replay, once a sample is stamped after stopAt.
	stop   func()
	stopAt time.Duration

	events      []story.Event
	corrections []story.Correction
	// signs is by correction.
	signs           map[int]estimate.Signs
	distance, depth pairing
	moments         []story.Moment
	clips           clips
	target          swing
	lastTarget      *float64
}

func newTrace(from, until, end, tick time.Duration) *trace {
	t := &trace{from: from, until: until, end: end, tick: tick, step: max(tick, (until-from)/maxMoments+1), corrections: []story.Correction{}}
	t.signs, t.stopAt = map[int]estimate.Signs{}, driver.Never
	t.clips = clips{from: from, until: until, length: clipLength, kept: map[int]*clip{}}
	for at := from; at < until; at += t.step {
		t.moments = append(t.moments, story.Moment{At: result.Seconds((at + min(at+t.step, until)) / 2)})
	}
	return t
}

func (t *trace) covers(at time.Duration) bool { return at >= t.from && at < t.until }

func (t *trace) moment(at time.Duration) *story.Moment { return &t.moments[(at-t.from)/t.step] }

// note keeps an event that begins within the story.
func (t *trace) note(e story.Event, at, until time.Duration) {
	if t.covers(at) {
		e.At, e.Until = result.Seconds(at), result.Seconds(until)
		t.events = append(t.events, e)
	}
}

func (t *trace) Observe(id metric.ID, at time.Duration, value float64) {
	if at > t.stopAt {
		t.stop()
	}
	if !t.covers(at) {
		return
	}
	switch id {
	case metric.InputLead:
		t.moment(at).Lead.Add(value)
	case metric.InputQueueDepth:
		t.moment(at).Depth.Add(value)
		c := t.clips.at(at)
		c.queue = append(c.queue, story.Queue{At: result.Seconds(at), Depth: value, Target: t.lastTarget})
	case metric.BufferTarget:
		t.moment(at).Target.Add(value)
		t.lastTarget = new(math.Round(value*100) / 100)
		t.events = append(t.events, t.target.follow(result.Seconds(at), value)...)
	case metric.SnapshotGap:
		if value >= max(silenceMs, silenceTicks*metric.Ms(t.tick)) {
			t.note(story.Event{Kind: story.Silence, Count: 1, High: value}, max(at-time.Duration(value*float64(time.Millisecond)), t.from), at)
		}
	case metric.CorrectionDistance:
		if back := t.distance.sample(at, value); back > 0 {
			t.corrections[len(t.corrections)-back].Metres = toMillimetre(value)
		}
	case metric.ReplayDepth:
		if back := t.depth.sample(at, value); back > 0 {
			t.corrections[len(t.corrections)-back].ReplayedTicks = int(value)
		}
	}
}

func toMillimetre(metres float64) float64 { return math.Round(metres*1000) / 1000 }

func (t *trace) Preceded(at time.Duration, signs estimate.Signs) {
	for i := len(t.corrections) - 1; i >= 0 && t.corrections[i].At == result.Seconds(at) && t.corrections[i].After == nil; i-- {
		t.corrections[i].After, t.signs[i] = signs.Kinds(), signs
	}
}

var kinds = map[metric.ID]story.Kind{
	metric.InputsRepeated: story.Repeated, metric.InputsLost: story.InputsLost, metric.InputsDiscarded: story.Discarded,
	metric.FrozenTicks: story.Frozen, metric.Resyncs: story.Resynced, metric.HitsDenied: story.Denied,
}

func (t *trace) ObserveCause(id metric.ID, at time.Duration, _ string, value float64) {
	t.Observe(id, at, value)
}

func (t *trace) Count(id metric.ID, at time.Duration, n int) { t.CountCause(id, at, "", n) }

func (t *trace) CountCause(id metric.ID, at time.Duration, cause string, n int) {
	switch {
	case n <= 0 || !t.covers(at):
	case id == metric.Corrections:
		t.clips.at(at).corrections += n
		for range n {
			t.corrections = append(t.corrections, story.Correction{
				At: result.Seconds(at), Cause: cause, Metres: toMillimetre(t.distance.correction(at)), ReplayedTicks: int(t.depth.correction(at)),
			})
		}
	case kinds[id] != "":
		t.note(story.Event{Kind: kinds[id], Cause: cause, Count: n}, at, at)
	}
}

func (t *trace) Packet(sent path.Transmission) {
	if !t.covers(sent.At) {
		return
	}
	p := story.Packet{At: result.Seconds(sent.At), Direction: metric.DirectionUp, Bytes: sent.Bytes, Again: sent.Again}
	if sent.Direction == path.Down {
		p.Direction = metric.DirectionDown
	}
	if sent.Drop == 0 {
		p.Fate, p.Delay = story.Delivered, result.Seconds(sent.Delay)
	} else {
		p.Fate = sent.Drop.String()
		t.drop(sent.At, sent.Direction, sent.Drop)
	}
	c := t.clips.at(sent.At)
	c.packets = append(c.packets, p)
}

func (t *trace) drop(at time.Duration, direction path.Direction, why netem.Drop) {
	kind := story.LostUp
	if direction == path.Down {
		kind = story.LostDown
	}
	cause := map[netem.Drop]string{netem.Outage: "outage", netem.Overflow: "full queue", netem.TooBig: "over the MTU", netem.OldAddress: "old address"}[why]
	t.note(story.Event{Kind: kind, Cause: cause, Count: 1}, at, at)
}

func (t *trace) Track(seen play.Sighting) {
	if t.covers(seen.At) {
		c := t.clips.at(seen.At)
		c.sightings = append(c.sightings, seen)
	}
}

func (t *trace) Status(at time.Duration, status driver.Status) {
	what := map[driver.State]string{
		driver.Joining: "began to join", driver.Playing: "joined", driver.Left: "left",
		driver.Failed: "failed to join: " + status.Reason, driver.Dropped: "was dropped: " + status.Reason,
	}[status.State]
	// A run counts a bot that it finds to be lost only as it says goodbye.
	if lost := status.State == driver.Failed || status.State == driver.Dropped; lost && t.until == t.end {
		at = min(at, t.end-1)
	}
	t.note(story.Event{Kind: story.Status, Cause: what, Count: 1}, at, at)
}

// finish returns all events, in no order.
func (t *trace) finish() []story.Event {
	for i, c := range t.corrections {
		at := time.Duration(c.At)
		t.note(story.Event{Kind: story.Corrected, Cause: c.Cause, Count: 1, High: c.Metres, Low: float64(c.ReplayedTicks), After: t.signs[i]}, at, at)
	}
	return append(t.events, t.target.told()...)
}

// A swing is the pacer's target moving one way.
type swing struct {
	started   bool
	at, until result.Seconds
	from, to  float64
}

// follow takes the next target, and returns the swing that it ends, if any.
func (s *swing) follow(at result.Seconds, target float64) (ended []story.Event) {
	switch {
	case !s.started:
		*s = swing{true, at, at, target, target}
	case target == s.to:
	case s.to == s.from || (target > s.to) != (s.to > s.from) || time.Duration(at-s.until) > time.Second:
		ended = s.told()
		*s = swing{true, at, at, s.to, target}
	default:
		s.until, s.to = at, target
	}
	return ended
}

// told gives the swing as an event, if it came to a whole input.
func (s *swing) told() []story.Event {
	from, to := math.Round(s.from*10)/10, math.Round(s.to*10)/10
	if math.Abs(to-from) < 0.95 {
		return nil
	}
	kind := story.TargetRose
	if to < from {
		kind = story.TargetFell
	}
	return []story.Event{{At: s.at, Until: s.until, Kind: kind, Count: 1, Low: from, High: to}}
}
