package main

import (
	"encoding/binary"
	"time"
)

// inputs heads a client's datagram, which goes on with a direction for each
// turn from First.
type inputs struct {
	Player uint64
	First  int64
}

// snapshot heads the server's datagram, which goes on with the arrivals since
// the last one.
type snapshot struct {
	Player uint64
	// Turn is the last input that was run or guessed, and Repeats counts the guesses.
	Turn, Repeats   int64
	Position, Depth int32
}

// An arrival tells how early an input came for its turn; below 0, it was late.
type arrival struct {
	Turn  int64
	Early time.Duration
}

func encode[Head, Item any](head Head, items []Item) []byte {
	packet, _ := binary.Append(nil, binary.LittleEndian, head) // types of a fixed size cannot fail
	packet, _ = binary.Append(packet, binary.LittleEndian, items)
	return packet
}

func decode[Head, Item any](packet []byte) (head Head, items []Item, err error) {
	n, err := binary.Decode(packet, binary.LittleEndian, &head)
	if err == nil {
		items = make([]Item, len(packet[n:])/binary.Size(new(Item)))
		_, err = binary.Decode(packet[n:], binary.LittleEndian, items)
	}
	return head, items, err
}
