package server

import (
	"math/bits"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// leapMax is how much further than twice the passing of time a client's inputs
// may leap. A route that suddenly shortens makes an honest client leap.
const leapMax = 4 * time.Second

// A queue holds one player's inputs from their arrival to their turn. This
// file is about their arrival, and turn.go about their turn.
type queue struct {
	tick     time.Duration
	capacity int64
	waits    bool

	// started says that the first epoch has begun.
	started bool
	epoch   uint8
	// next numbers the input whose turn comes next, after hold idle ticks.
	next int64
	hold int64
	// slots is a ring of the inputs from next on, and depth counts the filled.
	slots []slot
	depth int

	// newest numbers the newest input that has come, at newestAt, so many
	// turns early as slack. The inputs at which datagrams ended are in seen.
	newest   int64
	newestAt time.Duration
	slack    int64
	seen     wire.Recent

	missed missed
	// last is the input that a repeating server reuses.
	last game.Input
	// credits pay for a waiting server's inputs, and stalled counts the ticks
	// that it has waited at a gap.
	credits, stalled int
}

type slot struct {
	input   game.Input
	arrived time.Duration
	filled  bool
}

func newQueue(settings driver.ServerSettings) queue {
	return queue{
		tick: settings.Tick, capacity: int64(settings.MaxQueue), waits: settings.Starved == driver.Wait,
		slots:  make([]slot, 1<<bits.Len(uint(settings.MaxQueue-1))),
		missed: missed{tick: settings.Tick},
	}
}

func (q *queue) slot(seq int64) *slot { return &q.slots[seq&int64(len(q.slots)-1)] }

func (q *queue) restartedBy(header *wire.InputsHeader) bool {
	return !q.started || int8(header.Epoch-q.epoch) > 0
}

// check tells why a datagram must be ignored, if it must.
func (q *queue) check(now time.Duration, header *wire.InputsHeader) wire.Flaw {
	ahead := header.Newest - q.newest
	switch restarts := q.restartedBy(header); {
	case restarts && !header.Starting:
		return wire.Unexpected
	case !q.started:
		return wire.Sound
	case time.Duration(ahead)*q.tick > 2*(now-q.newestAt)+leapMax:
		return wire.FarFuture
	case restarts && header.Start.First <= q.newest, !restarts && header.Epoch != q.epoch:
		return wire.Stale
	case q.seen.Has(header.Newest):
		return wire.Stale
	}
	return wire.Sound
}

// oldestWanted spares decoding the inputs that the queue already has.
func (q *queue) oldestWanted(header *wire.InputsHeader) int64 {
	switch {
	case q.restartedBy(header):
		return header.Start.First
	case int64(q.depth) == q.newest-q.next+1:
		return q.newest + 1
	default:
		return q.next
	}
}

// add takes a checked datagram's inputs, which are newest first, and reports
// whether any was new.
func (q *queue) add(now time.Duration, header *wire.InputsHeader, inputs []game.Input) (news bool) {
	if q.restartedBy(header) {
		q.restart(header)
	}
	if header.Newest > q.newest {
		q.newest, q.newestAt = header.Newest, now
		q.slack = q.newest - q.next + q.hold
	}
	q.seen.Add(header.Newest)

	oldest := header.Newest - int64(header.Count) + 1
	news = q.missed.arrive(now, oldest, header.Newest)
	for q.newest-q.next >= q.capacity {
		q.passOver(now, q.next >= oldest)
	}
	for i := range min(int64(len(inputs)), header.Newest-q.next+1) {
		if s := q.slot(header.Newest - i); !s.filled {
			*s = slot{input: inputs[i], arrived: now, filled: true}
			q.depth++
			news = true
		}
	}
	return news
}

// restart begins an epoch. What is left of the last one will never run.
func (q *queue) restart(header *wire.InputsHeader) {
	first := header.Start.First
	if q.started {
		q.missed.discarded += int64(q.depth)
		q.missed.lost += max(0, first-q.next) - int64(q.depth)
		q.missed.forgetFrom(first)
		clear(q.slots)
	}
	q.started, q.epoch = true, header.Epoch
	q.next, q.newest, q.depth, q.seen, q.stalled = first, first-1, 0, wire.RecentAfter(first-1), 0
	q.hold = max(0, min(int64(header.Start.Hold), q.capacity-1)-(header.Newest-first))
}

// passOver gives up the next input without running it.
func (q *queue) passOver(now time.Duration, arriving bool) {
	switch s := q.slot(q.next); {
	case s.filled:
		s.filled = false
		q.depth--
		q.missed.discarded++
	case arriving:
		q.missed.discarded++
	default:
		q.missed.add(now, q.next)
	}
	q.next++
}
