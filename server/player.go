package server

import (
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// A player is a connection that holds a seat.
type player struct {
	address netip.AddrPort
	cookie  wire.Cookie
	token   uint32
	seat    int
	// joinedAfter is the last tick before the player's first.
	joinedAfter int64

	// heard is when the last datagram came.
	heard time.Duration
	echo  echo

	// acked is the tick of the newest snapshot that the client has applied.
	acked int64
	// journal holds the records of the ticks after acked, oldest first, and
	// ends with the turns of the present tick.
	journal []wire.Record
	turns   int

	queue queue
	sight sight
}

func (p *player) hear(now time.Duration, header *wire.InputsHeader) {
	p.heard = now
	p.echo.offer(now, header)
	if header.Ack > p.acked {
		p.acked = header.Ack
		p.forget(header.Ack)
	}
}

// forget removes the records of the ticks up to the given one.
func (p *player) forget(tick int64) {
	known := 0
	for known < len(p.journal) && p.journal[known].Outside.Tick <= tick {
		known++
	}
	p.journal = append(p.journal[:0], p.journal[known:]...)
}

// takeTurn hands the world this tick's inputs, and begins their records.
func (p *player) takeTurn(now time.Duration, world *game.World) {
	if len(p.journal) > wire.JournalMax-game.CommandsMax {
		// The client will see the gap, and count it.
		p.forget(p.journal[wire.JournalMax/8].Outside.Tick)
	}
	before := len(p.journal)
	p.journal = p.queue.take(now, world.Control(p.seat), p.journal)
	p.turns = len(p.journal) - before
}

// completeTurn adds what the systems did to this tick's records, and returns them.
func (p *player) completeTurn(world *game.World) []wire.Record {
	records, control := p.journal[len(p.journal)-p.turns:], world.Control(p.seat)
	records[0].Outside.Tick = world.Tick
	for i := range control.Count {
		records[i].Outside, records[i].Verdict = control.Commands[i].Outside, control.Commands[i].Verdict
	}
	return records
}
