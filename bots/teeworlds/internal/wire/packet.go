package wire

import "encoding/binary"

// The sizes of a datagram.
const (
	MaxPacket  = 1400
	headerSize = 7
	MaxPayload = MaxPacket - headerSize
)

// The flags in a packet's first byte.
const (
	flagControl        = 1 << 2
	flagResend         = 1 << 3
	flagCompressed     = 1 << 4
	flagConnectionless = 1 << 5
)

// A Token proves that a packet comes from someone who can read our packets.
// Each side chooses one, and the other puts it in its headers.
type Token uint32

// NoToken heads the packet that asks for one.
const NoToken Token = 0xffffffff

// A Sequence numbers vital chunks, from 1. It wraps around.
type Sequence uint16

const sequences = 1 << 10

// Next is the sequence number after s.
func (s Sequence) Next() Sequence { return (s + 1) % sequences }

// After reports whether s is later than other, by less than half a wrap.
func (s Sequence) After(other Sequence) bool { return (other-s)%sequences > sequences/2 }

// The first byte of a control packet's payload.
const (
	ControlKeepAlive     = 0
	ControlConnect       = 1
	ControlConnectAccept = 2
	ControlAccept        = 3
	ControlClose         = 4
	ControlToken         = 5
)

// A Packet is a datagram within a connection.
type Packet struct {
	Token Token
	// Ack is the last vital chunk that the sender has received in order.
	Ack Sequence
	// Resend asks for the vital chunks after Ack.
	Resend bool
	// Control says that Payload is a control message rather than chunks.
	Control bool
	Chunks  uint8
	Payload []byte
}

// Append appends the packet, compressed if that makes it shorter.
func (p Packet) Append(b []byte) []byte {
	start := len(b)
	b = append(b, byte(p.Ack>>8), byte(p.Ack), p.Chunks)
	b = binary.BigEndian.AppendUint32(b, uint32(p.Token))
	if p.Resend {
		b[start] |= flagResend
	}
	if p.Control {
		b[start] |= flagControl
		return append(b, p.Payload...)
	}
	b = appendCompressed(b, p.Payload)
	if payload := start + headerSize; len(b)-payload >= len(p.Payload) {
		return append(b[:payload], p.Payload...)
	}
	b[start] |= flagCompressed
	return b
}

// ParsePacket decodes a datagram. The payload points into it or into room.
func ParsePacket(datagram []byte, room *[MaxPayload]byte) (p Packet, ok bool) {
	if len(datagram) < headerSize || len(datagram) > MaxPacket || datagram[0]&flagConnectionless != 0 {
		return Packet{}, false
	}
	flags := datagram[0]
	p = Packet{
		Token:   Token(binary.BigEndian.Uint32(datagram[3:])),
		Ack:     Sequence(binary.BigEndian.Uint16(datagram)) % sequences,
		Resend:  flags&flagResend != 0,
		Control: flags&flagControl != 0,
		Chunks:  datagram[2],
		Payload: datagram[headerSize:],
	}
	if flags&flagCompressed != 0 {
		if p.Payload, ok = decompress(room[:], p.Payload); !ok {
			return Packet{}, false
		}
	}
	return p, !p.Control || len(p.Payload) > 0
}

// The flags in a chunk's first byte.
const (
	flagVital  = 1 << 6
	flagResent = 1 << 7
)

// A Chunk carries one message.
type Chunk struct {
	// Vital chunks have a Sequence, and are resent until acknowledged.
	Vital, Resent bool
	Sequence      Sequence
	Message       []byte
}

// Append appends the chunk to a payload.
func (c Chunk) Append(b []byte) []byte {
	first, second := byte(len(c.Message)>>6), byte(len(c.Message)&0x3f)
	if c.Resent {
		first |= flagResent
	}
	if c.Vital {
		b = append(b, first|flagVital, second|byte(c.Sequence>>8)<<6, byte(c.Sequence))
	} else {
		b = append(b, first, second)
	}
	return append(b, c.Message...)
}

// CutChunk takes the first chunk from a payload.
func CutChunk(payload []byte) (c Chunk, rest []byte, ok bool) {
	if len(payload) < 2 {
		return Chunk{}, nil, false
	}
	c.Vital, c.Resent = payload[0]&flagVital != 0, payload[0]&flagResent != 0
	start := 2
	if c.Vital {
		start = 3
	}
	end := start + (int(payload[0]&0x3f)<<6 | int(payload[1]&0x3f))
	if end > len(payload) {
		return Chunk{}, nil, false
	}
	if c.Vital {
		c.Sequence = Sequence(payload[1]>>6)<<8 | Sequence(payload[2])
	}
	c.Message = payload[start:end]
	return c, payload[end:], true
}
