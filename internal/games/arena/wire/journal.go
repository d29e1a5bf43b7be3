package wire

import (
	"math"
	"time"

	"github.com/loadbot-project/loadbot/internal/games/arena/game"
)

// JournalMax is the most records that a server keeps for a client.
const JournalMax = 1024

// Turn is what a tick did with a player.
type Turn uint8

// The turns. Only Ran and Repeated step the player.
const (
	// Idle is a tick before the first input of an epoch was due.
	Idle Turn = iota
	Ran
	Repeated
	Frozen
)

// Steps reports whether the turn ran an input.
func (t Turn) Steps() bool { return t == Ran || t == Repeated }

// A Span is a time in tenths of a millisecond.
type Span int32

const spanUnit = 100 * time.Microsecond

// SpanOf rounds a time, which must not be negative, to a span.
func SpanOf(d time.Duration) Span { return Span(min((d+spanUnit/2)/spanUnit, math.MaxInt32)) }

// Duration converts the span back.
func (s Span) Duration() time.Duration { return time.Duration(s) * spanUnit }

// A Record is one turn of one player. Each tick has one, or two when a waiting
// server runs two inputs.
type Record struct {
	// Seq is the last input whose turn has come, this one included.
	Seq int64
	// Outside.Tick is the record's tick, whatever the turn.
	Outside game.Outside
	Verdict game.Verdict
	Mishaps Mishaps
	Timing  Timing
	// Wait is how long an input that Ran was queued.
	Wait Span
	// Depth is the inputs left in the queue after the tick.
	Depth uint16
	Epoch uint8
	Turn  Turn
	// Second marks a tick's second record.
	Second bool
}

// Mishaps counts the inputs that will never run, as the server has learnt of
// them since the previous record.
type Mishaps struct {
	Late, Lost, Discarded uint16
	// The latest of the Late ones was numbered LatestBack before the record's
	// Seq, and came LatestBy after its turn.
	LatestBack int32
	LatestBy   Span
}

// Timing is how the previous tick went, in microseconds.
type Timing struct {
	Late, Took uint32
	Measured   bool
}

// setBefore makes r what the record before newer would be, if nothing happened.
func (r *Record) setBefore(newer *Record) {
	*r = Record{Seq: newer.seqBefore(), Wait: newer.Wait, Depth: newer.Depth, Epoch: newer.Epoch, Turn: newer.Turn}
	r.Outside.Tick = newer.tickBefore()
}

func (r *Record) seqBefore() int64 {
	if r.Turn.Steps() {
		return r.Seq - 1
	}
	return r.Seq
}

func (r *Record) tickBefore() int64 {
	if r.Second {
		return r.Outside.Tick
	}
	return r.Outside.Tick - 1
}

// eventful reports whether r has more to say than its turn, wait, depth and timing.
func (r *Record) eventful(newer *Record) bool {
	return r.Seq != newer.seqBefore() || r.Epoch != newer.Epoch || r.Second || r.Verdict.Outcome != game.NoShot ||
		r.Mishaps != Mishaps{} || r.Outside != game.Outside{Tick: r.Outside.Tick}
}

// continues reports whether setBefore(newer) would give r.
func (r *Record) continues(newer *Record) bool {
	return r.Wait == newer.Wait && r.Depth == newer.Depth && r.Turn == newer.Turn && !r.Timing.Measured && !r.eventful(newer)
}

// record codes r as its changes from newer. A reader first calls setBefore.
func (c *coder) record(r, newer *Record) {
	r.Turn = Turn(c.bits(uint32(r.Turn), 2))
	d := [...]int32{int32(r.Wait - newer.Wait), int32(r.Depth) - int32(newer.Depth)}
	c.differences(d[:])
	r.Wait, r.Depth = newer.Wait+Span(d[0]), newer.Depth+uint16(d[1])
	if c.flag(r.Timing.Measured) {
		r.Timing = Timing{Measured: true, Late: c.number(r.Timing.Late), Took: c.number(r.Timing.Took)}
	}
	if !c.flag(!c.reading && r.eventful(newer)) {
		return
	}
	r.Second = c.flag(r.Second)
	r.Seq = newer.seqBefore() + int64(c.change(int32(r.Seq-newer.seqBefore()), 0))
	r.Epoch = newer.Epoch - uint8(c.number(uint32(newer.Epoch-r.Epoch)))
	c.mishaps(&r.Mishaps)
	c.outside(&r.Outside)
	c.verdict(&r.Verdict)
}

func (c *coder) mishaps(m *Mishaps) {
	m.Late, m.Lost, m.Discarded = c.count(m.Late), c.count(m.Lost), c.count(m.Discarded)
	if m.Late > 0 {
		m.LatestBack, m.LatestBy = c.change(m.LatestBack, 0), Span(c.number(uint32(m.LatestBy)))
	}
}

func (c *coder) outside(o *game.Outside) {
	if c.flag(*o != game.Outside{Tick: o.Tick}) {
		o.Push, o.Knockback = c.vec(o.Push), c.vec(o.Knockback)
		o.Granted, o.Fate = game.Buttons(c.count(uint16(o.Granted))), game.Fate(c.bits(uint32(o.Fate), 2))
		c.require(o.Fate <= game.Spawns)
	}
}

func (c *coder) verdict(v *game.Verdict) {
	if v.Outcome = game.ShotOutcome(c.bits(uint32(v.Outcome), 3)); v.Outcome == game.NoShot {
		return
	}
	c.require(v.Outcome < game.OutcomeCount)
	v.Rewind, v.Clamped = int32(c.number(uint32(v.Rewind))), c.flag(v.Clamped)
	switch v.Outcome {
	case game.Hit:
		v.Victim, v.Fatal = game.Entity(c.bits(uint32(v.Victim), 8)), c.flag(v.Fatal)
	case game.Missed:
		v.TargetAt = c.vec(v.TargetAt)
	}
}

// journalHead is the imaginary record that a snapshot's newest is coded against.
func journalHead(h *SnapshotHeader) Record {
	return Record{Seq: h.Ack + 1, Epoch: h.Epoch, Turn: Ran, Outside: game.Outside{Tick: h.Tick + 1}}
}

// writeJournal writes from the newest record back, for as long as there is
// room: the oldest have been sent most often, and so are most likely known.
func (c *coder) writeJournal(h *SnapshotHeader, journal []Record) {
	head := journalHead(h)
	for newer, i := &head, len(journal)-1; i >= 0; newer = &journal[i+1] {
		mark := *c
		c.flag(true)
		c.record(&journal[i], newer)
		run := uint32(0)
		for i--; i >= 0 && journal[i].continues(&journal[i+1]); i-- {
			run++
		}
		c.number(run)
		if c.written() >= bodyBitsMax {
			*c = mark
			break
		}
	}
	c.flag(false)
}

// readJournal returns the records of the ticks after known, newest first.
func (c *coder) readJournal(h *SnapshotHeader, buffer []Record, known int64) []Record {
	head := journalHead(h)
	records, newer, run := buffer[:0], &head, uint32(0)
	for newer.tickBefore() > known && !c.failed() && (run > 0 || c.flag(false)) {
		records = append(records, Record{})
		r := &records[len(records)-1]
		r.setBefore(newer)
		if run > 0 {
			run--
		} else {
			c.record(r, newer)
			run = c.number(0)
		}
		c.require(len(records) <= JournalMax)
		newer = r
	}
	if newer.Second {
		// Half a tick is of no use.
		records = records[:len(records)-1]
	}
	return records
}
