package server

import (
	"math"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

const (
	// lostAfter is how long an input may trail a datagram that no longer
	// carries it, and still count as late.
	lostAfter = 300 * time.Millisecond
	// gapsMax bounds the open gaps. The oldest gives way, and counts as lost.
	gapsMax = 512
)

// missed follows the inputs whose turn passed without them, until each has
// proved late or lost.
type missed struct {
	tick time.Duration
	// gaps is in order, and no two overlap.
	gaps []gap

	// The counts that no record has carried yet.
	late, lost, discarded int64
	// Of the late ones, latest came the longest after its turn.
	latest   int64
	latestBy time.Duration
}

// A gap is a run of inputs, from first to last, whose turns were a tick apart.
type gap struct {
	first, last int64
	// turn is when the first one's turn was.
	turn time.Duration
	// lostAt is 0 while the client may still be sending them.
	lostAt time.Duration
}

func (m *missed) add(now time.Duration, seq int64) {
	if n := len(m.gaps); n > 0 && m.gaps[n-1].last == seq-1 && m.gaps[n-1].lostAt == 0 {
		m.gaps[n-1].last = seq
		return
	}
	m.gaps = append(m.gaps, gap{first: seq, last: seq, turn: now})
}

// arrive takes a datagram that carries the inputs from oldest to newest, and
// reports whether any of them was missed.
func (m *missed) arrive(now time.Duration, oldest, newest int64) (news bool) {
	for i := 0; i < len(m.gaps) && m.gaps[i].first <= newest; i++ {
		g := &m.gaps[i]
		if g.last < oldest {
			g.giveUp(now)
			continue
		}
		came := m.from(*g, max(g.first, oldest))
		came.last = min(came.last, newest)
		m.countLate(now, came)
		news = true

		rest := make([]gap, 0, 2)
		if g.first < came.first {
			rest = append(rest, *g)
			rest[0].last = came.first - 1
			rest[0].giveUp(now)
		}
		if came.last < g.last {
			rest = append(rest, m.from(*g, came.last+1))
		}
		m.gaps = slices.Replace(m.gaps, i, i+1, rest...)
		i += len(rest) - 1
	}
	return news
}

func (g *gap) giveUp(now time.Duration) {
	if g.lostAt == 0 {
		g.lostAt = now + lostAfter
	}
}

// from returns the part of g that begins with seq.
func (m *missed) from(g gap, seq int64) gap {
	g.turn += time.Duration(seq-g.first) * m.tick
	g.first = seq
	return g
}

func (m *missed) countLate(now time.Duration, came gap) {
	if by := max(0, now-came.turn); m.late == 0 || by > m.latestBy {
		m.latest, m.latestBy = came.first, by
	}
	m.late += came.last - came.first + 1
}

// forgetFrom is for a resync, which gives the inputs from seq on another turn.
func (m *missed) forgetFrom(seq int64) {
	m.gaps = slices.DeleteFunc(m.gaps, func(g gap) bool { return g.first >= seq })
	if n := len(m.gaps); n > 0 {
		m.gaps[n-1].last = min(m.gaps[n-1].last, seq-1)
	}
}

// report moves the counts so far into a record.
func (m *missed) report(now time.Duration, record *wire.Record) {
	for len(m.gaps) > gapsMax || len(m.gaps) > 0 && m.gaps[0].lostAt != 0 && m.gaps[0].lostAt <= now {
		m.lost += m.gaps[0].last - m.gaps[0].first + 1
		m.gaps = slices.Delete(m.gaps, 0, 1)
	}
	if m.late > 0 {
		record.Mishaps.LatestBack, record.Mishaps.LatestBy = int32(record.Seq-m.latest), wire.SpanOf(m.latestBy)
	}
	record.Mishaps.Late, record.Mishaps.Lost, record.Mishaps.Discarded = draw(&m.late), draw(&m.lost), draw(&m.discarded)
}

// draw takes as much from a count as a record holds.
func draw(count *int64) uint16 {
	n := min(*count, math.MaxUint16)
	*count -= n
	return uint16(n)
}
