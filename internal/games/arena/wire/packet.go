// Package wire is the arena's protocol: every packet, to and from bytes.
// docs/arena/protocol.md specifies it.
//
// A layout is written once, as a function that a coder runs in either
// direction, so the writer and the reader cannot disagree. Only the two that
// take the most time, of an input and of the world, have one for each.
package wire

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
)

const (
	// Version changes whenever a layout or a rule of the game does.
	Version = 1
	// DatagramMax is the size of the largest datagram, in bytes.
	DatagramMax = 1200

	checksumBytes = 4
	// bodyBitsMax is the room in a datagram, its first byte included.
	bodyBitsMax = 8 * (DatagramMax - checksumBytes)
)

// Kind is a datagram's first byte.
type Kind uint8

// The kinds of datagram.
const (
	KindHello Kind = iota + 1
	KindChallenge
	KindConnect
	KindWelcome
	KindRefusal
	KindInputs
	KindSnapshot
	KindGoodbye
	KindFarewell
)

// A Flaw is why a datagram is ignored. It is a cause of packets_rejected.
type Flaw string

// The flaws. A datagram without one is Sound.
const (
	Sound     Flaw = ""
	Oversized Flaw = "oversized"
	// Corrupt covers truncated and foreign datagrams too: the checksum fails.
	Corrupt    Flaw = "corrupt"
	Malformed  Flaw = "malformed"
	BadToken   Flaw = "bad_token"
	BadCookie  Flaw = "bad_cookie"
	Unexpected Flaw = "unexpected"
	// Stale is a repeated datagram, or one that a newer one overtook.
	Stale     Flaw = "stale"
	FarFuture Flaw = "far_future"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Body is what lies between a checked datagram's kind and its checksum.
type Body []byte

// Open checks a datagram's size and checksum.
func Open(datagram []byte) (Kind, Body, Flaw) {
	end := len(datagram) - checksumBytes
	switch {
	case len(datagram) > DatagramMax:
		return 0, nil, Oversized
	case end < 1 || crc32.Checksum(datagram[:end], castagnoli) != binary.LittleEndian.Uint32(datagram[end:]):
		return 0, nil, Corrupt
	}
	return Kind(datagram[0]), datagram[1:end], Sound
}

// blank returns a writer with room for so many bytes, in buffer's storage if it can.
func blank(buffer []byte, room int) coder {
	room += 8 // for the rest of the last word
	return coder{bytes: slices.Grow(buffer[:0], room)[:room]}
}

// writer starts a datagram.
func writer(buffer []byte, room int, kind Kind) coder {
	c := blank(buffer, room)
	c.write(uint64(kind), 8)
	return c
}

func reader(body Body) coder { return coder{bytes: body, reading: true} }

// seal ends the datagram that c has written.
func (c *coder) seal() []byte {
	// This clears what a writer that was set back left in its last byte.
	c.write(0, 0)
	sealed := c.bytes[:(c.position+7)/8]
	return binary.LittleEndian.AppendUint32(sealed, crc32.Checksum(sealed, castagnoli))
}
