package wire

import (
	"encoding/binary"
	"math/bits"

	"github.com/loadbot-project/loadbot/internal/games/arena/game"
)

// A coder packs or unpacks bits, least significant first. Each method takes
// the value to write and returns it, or ignores it and returns the value read.
// A copy of a writing coder is a mark that it can be set back to.
type coder struct {
	// bytes is the body that is read, or the storage that is written to.
	bytes []byte
	// position counts the bits so far.
	position uint
	// partial holds the bits that a writer has put in its last, unfinished byte.
	partial uint64
	reading bool
	// impossible says that the reader met a value that no writer makes.
	impossible bool
}

// wordBits is how many bits can be moved at once, from any place in a byte.
const wordBits = 56

// write appends a value that is less than 1<<width. Past the end of the storage
// it only counts, since what does not fit in a datagram is never sent.
func (c *coder) write(value uint64, width uint) {
	at, used := c.position/8, c.position%8
	word := c.partial | value<<used
	if at+8 <= uint(len(c.bytes)) {
		binary.LittleEndian.PutUint64(c.bytes[at:at+8], word)
	}
	c.position += width
	c.partial = word >> ((used + width) & 56)
}

// peek returns at least wordBits bits. Past the end they are 0.
func (c *coder) peek() uint64 { return peek(c.bytes, c.position) }

func peek(bytes []byte, position uint) (word uint64) {
	at := position / 8
	if at+8 <= uint(len(bytes)) {
		return binary.LittleEndian.Uint64(bytes[at:at+8]) >> (position % 8)
	}
	for i := uint(len(bytes)); i > at; i-- {
		word = word<<8 | uint64(bytes[i-1])
	}
	return word >> (position % 8)
}

// append writes all that another coder has written.
func (c *coder) append(other *coder) {
	for done := uint(0); done < other.position; done += wordBits {
		width := min(other.position-done, wordBits)
		c.write(peek(other.bytes, done)&(1<<width-1), width)
	}
}

// written is the length in bits of the datagram so far.
func (c *coder) written() int { return int(c.position) }

// failed reports whether a reader has run out of bytes, or met an impossible value.
func (c *coder) failed() bool { return c.impossible || c.position > 8*uint(len(c.bytes)) }

// require fails a reader that has met an impossible value.
func (c *coder) require(possible bool) { c.impossible = c.impossible || !possible }

// bits codes the low width bits of value; width is at most 32.
func (c *coder) bits(value uint32, width uint) uint32 {
	if c.reading {
		return c.take(width)
	}
	c.write(uint64(value)&(1<<(width%64)-1), width)
	return value
}

// take reads at most 32 bits.
func (c *coder) take(width uint) uint32 {
	c.position += width
	return uint32(peek(c.bytes, c.position-width) & (1<<(width%64) - 1))
}

func (c *coder) flag(set bool) bool {
	if c.reading {
		set = c.peek()&1 != 0
		c.position++
		return set
	}
	var bit uint64
	if set {
		bit = 1
	}
	c.write(bit, 1)
	return set
}

func (c *coder) wide(value uint64) uint64 {
	return uint64(c.bits(uint32(value), 32)) | uint64(c.bits(uint32(value>>32), 32))<<32
}

// number codes 0 as one clear bit, and any other value as a set bit, three
// bits for its count of nibbles less one, and the nibbles.
func (c *coder) number(value uint32) uint32 {
	if c.reading {
		value, width := unpack(c.peek())
		c.position += width
		return value
	}
	c.write(pack(value))
	return value
}

// Most of a datagram is numbers of unforeseeable length, so neither pack nor
// unpack branches on it.
func pack(value uint32) (word uint64, width uint) {
	prefix := numberPrefixes[(bits.Len32(value)+3)/4]
	return uint64(value)<<4 | uint64(prefix), uint(numberWidths[prefix&0xf])
}

func unpack(word uint64) (value uint32, width uint) {
	return uint32(word>>4) & numberMasks[word&0xf], uint(numberWidths[word&0xf])
}

var (
	// numberPrefixes gives a number's first four bits, by its count of nibbles.
	numberPrefixes = [9]uint8{0, 1, 3, 5, 7, 9, 11, 13, 15}
	// numberWidths gives a number's length by its first four bits, and numberMasks its nibbles.
	numberWidths = [16]uint8{1, 8, 1, 12, 1, 16, 1, 20, 1, 24, 1, 28, 1, 32, 1, 36}
	numberMasks  = [16]uint32{1: 1<<4 - 1, 3: 1<<8 - 1, 5: 1<<12 - 1, 7: 1<<16 - 1, 9: 1<<20 - 1, 11: 1<<24 - 1, 13: 1<<28 - 1, 15: 1<<32 - 1}
)

// change codes value as a signed difference from base, zigzagged into a number.
func (c *coder) change(value, base int32) int32 {
	return base + unzigzag(c.number(zigzag(value-base)))
}

func zigzag(difference int32) uint32 { return uint32(difference<<1 ^ difference>>31) }
func unzigzag(number uint32) int32   { return int32(number>>1) ^ -int32(number&1) }

// differences codes each of several in place, as a change from 0. One call
// for all is the protocol's inner loop.
func (c *coder) differences(all []int32) {
	if !c.reading {
		// Most are short, so several go in one write.
		var word uint64
		var width uint
		for _, difference := range all {
			number, length := pack(zigzag(difference))
			if width+length > wordBits {
				c.write(word, width)
				word, width = 0, 0
			}
			word, width = word|number<<(width%64), width+length
		}
		c.write(word, width)
		return
	}
	bytes, position := c.bytes, c.position
	for i := range all {
		number, width := unpack(peek(bytes, position))
		all[i], position = unzigzag(number), position+width
	}
	c.position = position
}

func (c *coder) vec(value game.Vec) game.Vec {
	d := [...]int32{value.X, value.Y, value.Z}
	c.differences(d[:])
	return game.Vec{X: d[0], Y: d[1], Z: d[2]}
}

// serial codes the low 16 bits of a count that never ends. A reader takes the
// count with those bits that is nearest to value.
func (c *coder) serial(value int64) int64 {
	low := c.bits(uint32(value), 16)
	return value + int64(int16(low-uint32(value)))
}

// count is number for the small counts that are kept in 16 bits.
func (c *coder) count(value uint16) uint16 { return uint16(c.number(uint32(value))) }
