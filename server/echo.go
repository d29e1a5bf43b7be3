package server

import (
	"time"

	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// An echo is the client's stamp that the next snapshot carries back. It is
// drawn by lot from the datagrams since the last snapshot: under jitter, the
// last to come tends to be a fast one, and would flatter the round trip.
type echo struct {
	stamp   wire.Stamp
	arrived time.Duration
	lot     uint32
	pending bool
}

func (e *echo) offer(now time.Duration, header *wire.InputsHeader) {
	const scramble = 2654435761
	if lot := uint32(header.Newest) * scramble; !e.pending || lot > e.lot {
		*e = echo{stamp: header.Stamp, arrived: now, lot: lot, pending: true}
	}
}

// take returns the stamp plus the time that it was held, once.
func (e *echo) take(now time.Duration) (stamp wire.Stamp, ok bool) {
	ok, e.pending = e.pending, false
	return e.stamp + wire.StampOf(max(0, now-e.arrived)), ok
}
