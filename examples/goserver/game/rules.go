// Package game is Drift, a small multiplayer game in ordinary Go: a ticker, a
// few goroutines and a socket. It knows nothing of loadbot.
package game

import (
	"encoding/binary"
	"time"
)

// An Input is the stick's position for one tick, from -1 to 1 on each axis.
type Input struct{ X, Y int8 }

// A Ship is a player's state, in millimetres and millimetres a tick.
type Ship struct{ X, Y, VX, VY int32 }

// Step is the whole of the physics, for client and server alike.
func (s *Ship) Step(in Input) {
	const thrust, drag = 12, 8
	s.VX += thrust*int32(in.X) - s.VX/drag
	s.VY += thrust*int32(in.Y) - s.VY/drag
	s.X, s.Y = s.X+s.VX, s.Y+s.VY
}

// InputsMax is the most inputs in one message, and in a player's queue.
const InputsMax = 64

// AppendInputs writes a message of inputs, of which the first has the given number.
// A message without any is a goodbye.
func AppendInputs(message []byte, first uint32, inputs []Input) []byte {
	message = binary.LittleEndian.AppendUint32(message, first)
	for _, in := range inputs {
		message = append(message, byte(in.X), byte(in.Y))
	}
	return message
}

// A Snapshot tells a player how things stand.
type Snapshot struct {
	// Ack is the last input whose turn has come, and Ship the state after it.
	Ack  uint32
	Ship Ship
	// Depth counts the inputs that wait, and Repeats the turns so far that found none.
	Depth, Repeats uint32
	// Waited is how long the last input that ran had been queued.
	Waited time.Duration
}

// SnapshotBytes is the size of a Snapshot on the wire.
const SnapshotBytes = 32

// Append writes the snapshot.
func (s *Snapshot) Append(message []byte) []byte {
	for _, n := range [...]uint32{s.Ack, uint32(s.Ship.X), uint32(s.Ship.Y), uint32(s.Ship.VX), uint32(s.Ship.VY), s.Depth, s.Repeats, uint32(s.Waited.Microseconds())} {
		message = binary.LittleEndian.AppendUint32(message, n)
	}
	return message
}

// ParseSnapshot reports whether the message is one.
func ParseSnapshot(message []byte) (Snapshot, bool) {
	if len(message) != SnapshotBytes {
		return Snapshot{}, false
	}
	at := func(i int) uint32 { return binary.LittleEndian.Uint32(message[4*i:]) }
	ship := Ship{int32(at(1)), int32(at(2)), int32(at(3)), int32(at(4))}
	return Snapshot{at(0), ship, at(5), at(6), time.Duration(at(7)) * time.Microsecond}, true
}
