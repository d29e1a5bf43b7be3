package server

import (
	"time"

	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// The rules of a waiting server.
const (
	// gapWaitTicks is how many ticks it waits for an input that later ones have overtaken.
	gapWaitTicks = 6
	// hurryAbove is the depth above which it runs two inputs in a tick.
	hurryAbove = 2
	// creditsMax bounds the time that a client can save up. It earns one a tick.
	creditsMax = 60
)

// take puts this tick's inputs in control, and appends a record of each turn.
func (q *queue) take(now time.Duration, control *game.Control, journal []wire.Record) []wire.Record {
	first := len(journal)
	control.Count = 0
	switch {
	case !q.started || q.hold > 0:
		q.hold = max(0, q.hold-1)
		journal = q.note(journal, wire.Idle, 0)
	case q.waits:
		journal = q.takeOrWait(now, control, journal)
	case q.slot(q.next).filled:
		journal = q.run(now, control, journal)
	default:
		journal = q.repeat(now, control, journal)
	}
	journal[first].Depth = uint16(q.depth)
	q.missed.report(now, &journal[first])
	return journal
}

func (q *queue) takeOrWait(now time.Duration, control *game.Control, journal []wire.Record) []wire.Record {
	q.credits = min(q.credits+1, creditsMax)
	if q.depth > 0 && q.stalled >= gapWaitTicks {
		for !q.slot(q.next).filled {
			q.passOver(now, false)
		}
	}
	if !q.slot(q.next).filled {
		if q.depth > 0 {
			q.stalled++
		}
		return q.note(journal, wire.Frozen, 0)
	}
	hurry := q.depth > hurryAbove && q.credits >= 2 && q.slot(q.next+1).filled
	q.stalled = 0
	journal = q.run(now, control, journal)
	if hurry {
		journal = q.run(now, control, journal)
		journal[len(journal)-1].Second = true
	}
	q.credits -= control.Count
	return journal
}

func (q *queue) run(now time.Duration, control *game.Control, journal []wire.Record) []wire.Record {
	s := q.slot(q.next)
	s.filled, q.last = false, s.input
	q.depth--
	q.next++
	control.Commands[control.Count].Input = s.input
	control.Count++
	return q.note(journal, wire.Ran, max(0, now-s.arrived))
}

func (q *queue) repeat(now time.Duration, control *game.Control, journal []wire.Record) []wire.Record {
	q.passOver(now, false)
	// The claim was about one shot.
	q.last.Claim = game.Claim{}
	control.Commands[0].Input, control.Count = q.last, 1
	return q.note(journal, wire.Repeated, 0)
}

func (q *queue) note(journal []wire.Record, turn wire.Turn, wait time.Duration) []wire.Record {
	return append(journal, wire.Record{Seq: q.next - 1, Epoch: q.epoch, Turn: turn, Wait: wire.SpanOf(wait), Depth: uint16(q.depth)})
}

// lastingSlack leaves out the earliness that a waiting server will work off by itself.
func (q *queue) lastingSlack() int64 {
	if q.waits {
		return max(0, min(q.slack, int64(q.depth-q.credits)))
	}
	return q.slack
}
