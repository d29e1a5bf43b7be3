package game

import (
	"context"
	"encoding/binary"
	"sync"
	"time"
)

const (
	snapshotEvery = 3
	// A player's first input waits for startDelay ticks, and one who is silent for timeout is gone.
	startDelay = 1
	timeout    = 5 * time.Second
)

// Systems names the parts of a tick.
var Systems = []string{"inputs", "physics", "snapshots"}

// A Tracer is told how each tick goes, as for a flame graph.
type Tracer interface {
	Begin(due time.Time)
	Enter(system string)
	End()
}

// A World is the players of one server, whatever carries their messages.
type World struct {
	mu      sync.Mutex
	players map[*Player]bool
	message []byte
}

// A Player is a connection's seat in a world.
type Player struct {
	world *World
	send  func(message []byte)
	heard time.Time
	// queue holds the inputs after state.Ack, by their number.
	queue [InputsMax]queued
	delay int
	input Input
	state Snapshot
}

type queued struct {
	Input
	number  uint32
	arrived time.Time
}

// NewPlayer returns a player who joins with their first inputs. Send is called
// within the tick, so it must not block, and must not keep the message.
func (w *World) NewPlayer(send func(message []byte)) *Player { return &Player{world: w, send: send} }

// Receive takes a message of inputs, and reports whether the player is still in the game.
func (p *Player) Receive(message []byte) bool {
	w := p.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(message) < 6 {
		delete(w.players, p)
		return false
	}
	number := binary.LittleEndian.Uint32(message)
	p.heard = time.Now()
	if !w.players[p] {
		if w.players == nil {
			w.players = map[*Player]bool{}
		}
		// Older inputs waited for the connection, and would only add delay.
		w.players[p], p.state.Ack, p.delay = true, number+uint32(len(message)-4)/2-2, startDelay
	}
	for inputs := message[4:]; len(inputs) >= 2; inputs, number = inputs[2:], number+1 {
		if slot := &p.queue[number%InputsMax]; number-p.state.Ack-1 < InputsMax && slot.number != number {
			*slot = queued{Input{int8(inputs[0]), int8(inputs[1])}, number, p.heard}
			p.state.Depth++
		}
	}
	return true
}

// Run ticks until ctx ends.
func (w *World) Run(ctx context.Context, tick time.Duration, tracer Tracer) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for n := 0; ; n++ {
		select {
		case <-ctx.Done():
			return
		case due := <-ticker.C:
			tracer.Begin(due)
			w.tick(n, tracer)
			tracer.End()
		}
	}
}

func (w *World) tick(n int, tracer Tracer) {
	w.mu.Lock()
	defer w.mu.Unlock()
	tracer.Enter("inputs")
	now := time.Now()
	for p := range w.players {
		p.takeTurn(now)
		if now.Sub(p.heard) > timeout {
			delete(w.players, p)
		}
	}
	tracer.Enter("physics")
	for p := range w.players {
		if p.delay < 0 {
			p.state.Ship.Step(p.input)
		}
	}
	tracer.Enter("snapshots")
	for p := range w.players {
		if n%snapshotEvery == 0 && p.delay < 0 {
			w.message = p.state.Append(w.message[:0])
			p.send(w.message)
		}
	}
}

// takeTurn takes the next input, or repeats the last if that has not come.
func (p *Player) takeTurn(now time.Time) {
	if p.delay = max(p.delay-1, -1); p.delay >= 0 {
		return
	}
	p.state.Ack++
	if slot := &p.queue[p.state.Ack%InputsMax]; slot.number == p.state.Ack {
		p.input, p.state.Waited = slot.Input, now.Sub(slot.arrived)
		p.state.Depth--
	} else {
		p.state.Repeats++
	}
}
