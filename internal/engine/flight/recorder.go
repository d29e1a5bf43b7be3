// Package flight keeps the story of a bot whose run cannot be replayed, in bounded memory.
//
// A Recorder has two tapes. One takes the packets, the queue and the positions, and lasts for
// seconds. The other takes the corrections, and lasts for hundreds. Each keeps its latest entries,
// and those around the bot's worst moment. Play tells them again, to what would listen to a replay.
package flight

import (
	"math"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/aggregate"
	"github.com/loadbot-project/loadbot/internal/result/estimate"
)

// With these, a recorder takes under 16 kB.
const (
	detailBlocks, logBlocks = 28, 7
	// Causes and reasons may be a server's own words. Those past either bound are kept as otherWord.
	wordsMax, wordBytesMax = 20, 400
	otherWord              = "other"
)

const (
	// halfLife is how fast trouble fades from the measure of a moment.
	halfLife = time.Second
	// These are the least times between the samples that are kept. They give every 3rd and 12th tick at 60 Hz.
	depthEvery, pacingEvery = 45 * time.Millisecond, 195 * time.Millisecond
	// No shorter gap in snapshots is told, and none between packets makes a moment bad.
	silenceMs, quietMs = 200, 250
)

// A Listener takes all that happens to one bot, through all of its lives.
type Listener interface {
	// A result counts only the samples stamped from the warm-up's end until
	// just before the duration, and joining and leaving at any time.
	metric.Recorder
	path.Listener
	// Track is the bot's driver.BotConfig.Track.
	Track(play.Sighting)
	// Status takes each change of the bot's state. A life begins with Joining.
	Status(at time.Duration, status driver.Status)
	// Preceded follows a count of corrections that have no cause, with what went before them.
	Preceded(at time.Duration, signs estimate.Signs)
}

// Kept marks the metrics that a Recorder keeps, by ID.
var Kept = []bool{
	metric.InputQueueDepth: true, metric.InputLead: true, metric.BufferTarget: true, metric.SnapshotGap: true, metric.DownlinkGap: true,
	metric.CorrectionDistance: true, metric.ReplayDepth: true, metric.InputsRepeated: true, metric.InputsLost: true, metric.InputsDiscarded: true,
	metric.FrozenTicks: true, metric.Resyncs: true, metric.HitsDenied: true, metric.Corrections: true,
}

// A Recorder is a Listener that allocates only for a new word.
type Recorder struct {
	// end is the run's, and nextSample is by kind, from queueDepth on. They share the detail's cache lines.
	end        time.Duration
	nextSample [3]time.Duration
	detail     tape
	crowd      crowd

	log tape
	// open is the last correction, while more may be said of it.
	open openCorrection
	// The totals are from the end of the warm-up.
	warmupEnd func() time.Duration
	totals    [kindCount]int64
	words     []word

	// bad is how bad things were at badAt, and worst the most that they have been.
	bad, worst float64
	badAt      time.Duration
}

type openCorrection struct {
	at                                        time.Duration
	count, word, millimetres, replayed, signs int32
}

type word struct {
	text string
	// corrections counts those that it was the cause of.
	corrections int64
}

// NewRecorder returns one for a run that ends at the given time.
func NewRecorder(end time.Duration, warmupEnd func() time.Duration) *Recorder {
	const split = detailBlocks * blockBytes
	memory := make([]byte, split+logBlocks*blockBytes)
	return &Recorder{
		detail: newTape(memory[:split]), log: newTape(memory[split:]), end: end, warmupEnd: warmupEnd,
		words: append(make([]word, 0, wordsMax), word{}, word{text: otherWord}), crowd: crowd{reach: math.MaxFloat32},
	}
}

// Packet keeps a packet's size and fate.
func (r *Recorder) Packet(p path.Transmission) {
	if p.At >= r.end {
		return
	}
	k, fate, again := packetUp+kind(p.Direction), int32(min(p.Delay/instant, math.MaxInt32)), int32(0)
	if p.Again {
		again = 1
	}
	if p.Drop != 0 {
		fate = -int32(p.Drop)
		r.total(k, p.At, 1)
	}
	r.detail.put(k, p.At, int32(p.Bytes), fate, again)
}

// Track keeps the player's positions, and those of the nearest others.
func (r *Recorder) Track(seen play.Sighting) {
	v := seen.Position
	// A position that a game has lost is no place.
	if seen.At >= r.end || int(seen.Of) >= len(subjects) || !(math.Abs(v.X)+math.Abs(v.Y)+math.Abs(v.Z) < math.MaxInt32/millimetres) {
		return
	}
	switch k := subjects[seen.Of]; {
	case k < ally:
		r.detail.put(k, seen.At, steps(v.X, millimetres), steps(v.Y, millimetres), steps(v.Z, millimetres),
			steps(seen.Miss.X, millimetres), steps(seen.Miss.Y, millimetres), steps(seen.Miss.Z, millimetres))
		if k == predicted {
			r.crowd.centre = v
		}
	case r.crowd.admits(seen):
		r.detail.put(k, seen.At, int32(seen.ID), steps(v.X, twentieths), steps(v.Y, twentieths), steps(v.Z, twentieths))
	}
}

// Observe keeps the samples that a story tells of.
func (r *Recorder) Observe(id metric.ID, at time.Duration, value float64) {
	r.ObserveCause(id, at, "", value)
}

// ObserveCause is Observe.
func (r *Recorder) ObserveCause(id metric.ID, at time.Duration, cause string, value float64) {
	switch id {
	case metric.InputQueueDepth:
		r.sample(queueDepth, at, value, depthEvery)
	case metric.InputLead:
		r.sample(inputLead, at, value, pacingEvery)
	case metric.BufferTarget:
		r.sample(bufferTarget, at, value, pacingEvery)
	case metric.SnapshotGap:
		if value >= silenceMs && at < r.end {
			r.logged(silence, at, steps(value, tenths))
		}
	case metric.DownlinkGap:
		if value > quietMs {
			r.worsen(at, value/quietMs)
		}
	case metric.CorrectionDistance:
		r.describe(&r.open.millimetres, distance, at, steps(value, millimetres))
		if value > 0 && cause != metric.CauseRespawn {
			r.worsen(at, min(value, 5))
		}
	case metric.ReplayDepth:
		r.describe(&r.open.replayed, depth, at, steps(value, 1))
	}
}

// describe keeps a sample of a correction. To save room, the first that follows one at once goes into a field of its entry.
func (r *Recorder) describe(field *int32, k kind, at time.Duration, value int32) {
	switch {
	case at >= r.end:
	case r.open.count > 0 && *field == 0 && (at-r.open.at).Abs() < time.Millisecond:
		*field = 1 + min(max(value, 0), math.MaxInt32-1)
	default:
		r.logged(k, at, value)
	}
}

func (r *Recorder) sample(k kind, at time.Duration, value float64, every time.Duration) {
	if next := &r.nextSample[k-queueDepth]; at >= *next && at < r.end {
		*next = at + every
		r.detail.put(k, at, steps(value, tenths))
	}
}

// Count keeps the counts that a story tells of.
func (r *Recorder) Count(id metric.ID, at time.Duration, n int) { r.CountCause(id, at, "", n) }

// CountCause is Count with a cause.
func (r *Recorder) CountCause(id metric.ID, at time.Duration, cause string, n int) {
	var k kind
	switch id {
	case metric.InputsRepeated:
		k = repeated
	case metric.InputsLost:
		k = inputsLost
	case metric.InputsDiscarded:
		k = discarded
	case metric.FrozenTicks:
		k = frozen
	case metric.Resyncs:
		k = resynced
	case metric.HitsDenied:
		k = denied
	case metric.Corrections:
		k = correction
	default:
		return
	}
	if n > 0 && at < r.end {
		r.count(k, at, r.wordFor(cause), n)
	}
}

func (r *Recorder) count(k kind, at time.Duration, cause int32, n int) {
	counted, stored := r.total(k, at, n), int32(min(n, math.MaxInt32))
	switch k {
	case correction:
		r.closeCorrection()
		r.open = openCorrection{at: at, count: min(stored, atOnceMax), word: cause}
		if counted {
			r.words[cause].corrections += int64(n)
		}
	case resynced:
		r.logged(k, at, stored, cause)
	default:
		r.detail.put(k, at, stored, cause)
	}
}

// Preceded adds to the last correction.
func (r *Recorder) Preceded(at time.Duration, signs estimate.Signs) {
	if at == r.open.at {
		r.open.signs = 1 + int32(signs)
	}
}

// Status keeps a change of state. No moment is worse than that of a bot's loss, though it came in the warm-up.
func (r *Recorder) Status(at time.Duration, s driver.Status) {
	var reason int32
	if s.State == driver.Failed || s.State == driver.Dropped {
		reason = r.wordFor(s.Reason)
		r.worsenAnyTime(min(at, r.end), badness[status])
	}
	r.logged(status, at, int32(s.State), reason)
}

func (r *Recorder) logged(k kind, at time.Duration, values ...int32) {
	r.closeCorrection()
	r.log.put(k, at, values...)
}

func (r *Recorder) closeCorrection() {
	if c := r.open; c.count > 0 {
		r.log.put(correction, c.at, c.word, c.millimetres, c.replayed, c.signs, c.count-1)
	}
	r.open = openCorrection{}
}

// total counts what comes after the warm-up, and reports whether this did.
func (r *Recorder) total(k kind, at time.Duration, n int) bool {
	if at < r.warmupEnd() {
		return false
	}
	r.totals[k] += int64(n)
	r.worsenAnyTime(at, badness[k]*float64(n))
	return true
}

func (r *Recorder) worsen(at time.Duration, by float64) {
	if at >= r.warmupEnd() && at < r.end {
		r.worsenAnyTime(at, by)
	}
}

func (r *Recorder) worsenAnyTime(at time.Duration, by float64) {
	at = max(at, r.badAt, r.detail.clock)
	r.bad, r.badAt = r.bad*math.Exp2(-float64(at-r.badAt)/float64(halfLife))+by, at
	if r.bad > r.worst {
		r.worst = r.bad
		r.detail.keep(at)
		r.log.keep(at)
	}
}

func (r *Recorder) wordFor(text string) int32 {
	text = aggregate.CleanCause(text)
	size := len(text)
	for i, w := range r.words {
		if w.text == text {
			return int32(i)
		}
		size += len(w.text)
	}
	if len(r.words) == wordsMax || size > wordBytesMax {
		return r.wordFor(otherWord)
	}
	r.words = append(r.words, word{text: strings.Clone(text)}) // It may be part of a long line.
	return int32(len(r.words) - 1)
}

// Recording gives what has been kept, once the bot is gone. The run was stopped at the given
// time, or Never. Words pass through mask once more, since a secret may have been learnt after one was said.
func (r *Recorder) Recording(stopped time.Duration, mask func(string) string) *result.Recording {
	r.closeCorrection()
	until := min(max(stopped, r.detail.clock+instant, r.log.clock+instant), r.end)
	kept := &result.Recording{
		Interval: result.Interval{From: result.Seconds(min(r.warmupEnd(), until).Truncate(instant)), Until: result.Seconds(until)},
		Worst:    result.Seconds(r.detail.worst), Full: []result.Interval{}, Listed: r.log.spans(until),
		Totals: map[string]int64{}, Causes: map[string]int64{}, Tape: seal(r.detail.appendTo(r.log.appendTo(nil))),
	}
	for _, listed := range kept.Listed { // Either tape may run out first.
		kept.Full = append(kept.Full, listed.Overlaps(r.detail.spans(until))...)
	}
	for k, name := range totalled {
		kept.Totals[string(name)] = r.totals[k]
	}
	for _, w := range r.words {
		kept.Words = append(kept.Words, mask(w.text))
		if w.corrections > 0 {
			kept.Causes[mask(w.text)] += w.corrections
		}
	}
	return kept
}
