package main

import (
	"encoding/binary"
	"time"
)

// inputs heads a client's datagram, which goes on with a direction for each
// turn from First. One with no directions is a hello.
type inputs struct {
	Player uint64
	First  int64
}

// snapshot is the server's datagram.
type snapshot struct {
	Player uint64
	// Turn is the last input that was run or guessed, and Repeats counts the guesses.
	Turn, Repeats int64
	// Waited is how long that input was queued, and negative for a guess.
	Waited   time.Duration
	Position float32
	Depth    int32
}

func encode[Head any](head Head, directions []int8) []byte {
	packet, _ := binary.Append(nil, binary.LittleEndian, head) // types of a fixed size cannot fail
	packet, _ = binary.Append(packet, binary.LittleEndian, directions)
	return packet
}

func decode[Head any](packet []byte) (head Head, directions []int8, err error) {
	n, err := binary.Decode(packet, binary.LittleEndian, &head)
	for _, direction := range packet[n:] {
		directions = append(directions, int8(direction))
	}
	return head, directions, err
}
