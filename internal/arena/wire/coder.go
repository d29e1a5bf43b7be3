package wire

import (
	"encoding/binary"
	"math/bits"

	"github.com/loadbot-project/loadbot/internal/arena/game"
)

// A coder packs or unpacks bits, least significant first. Each method takes
// the value to write and returns it, or ignores it and returns the value read.
// A copy of a writing coder is a mark that it can be set back to.
type coder struct {
	// bytes is what has been written, or what is left to read.
	bytes []byte
	// pending holds the held bits that are between the caller and bytes.
	pending uint64
	held    uint
	reading bool
	// failed says that the reader ran out of bytes, or met an impossible value.
	failed bool
}

// bits codes the low width bits of value; width is at most 32.
func (c *coder) bits(value uint32, width uint) uint32 {
	if c.reading {
		return c.read(width)
	}
	c.write(value&(1<<width-1), width)
	return value
}

func (c *coder) write(value uint32, width uint) {
	c.pending |= uint64(value) << (c.held & 31)
	if c.held += width; c.held >= 32 {
		c.bytes = binary.LittleEndian.AppendUint32(c.bytes, uint32(c.pending))
		c.pending >>= 32
		c.held -= 32
	}
}

func (c *coder) read(width uint) uint32 {
	if c.held < width {
		c.refill(width)
	}
	value := uint32(c.pending & (1<<(width&63) - 1))
	c.pending >>= width & 63
	c.held -= width
	return value
}

func (c *coder) refill(width uint) {
	if len(c.bytes) >= 4 {
		c.pending |= uint64(binary.LittleEndian.Uint32(c.bytes)) << c.held
		c.bytes, c.held = c.bytes[4:], c.held+32
		return
	}
	for _, b := range c.bytes {
		c.pending |= uint64(b) << c.held
		c.held += 8
	}
	c.bytes = nil
	if c.held < width {
		c.held, c.failed = width, true
	}
}

// written is the length in bits of the datagram so far.
func (c *coder) written() int { return 8*len(c.bytes) + int(c.held) }

// require fails a reader that has met an impossible value.
func (c *coder) require(possible bool) { c.failed = c.failed || !possible }

func (c *coder) flag(set bool) bool {
	if c.reading {
		return c.read(1) != 0
	}
	var bit uint32
	if set {
		bit = 1
	}
	c.write(bit, 1)
	return set
}

func (c *coder) wide(value uint64) uint64 {
	return uint64(c.bits(uint32(value), 32)) | uint64(c.bits(uint32(value>>32), 32))<<32
}

// number codes 0 as one bit, and any other value as a set bit, three bits for
// its count of nibbles less one, and the nibbles.
func (c *coder) number(value uint32) uint32 {
	if c.reading {
		if c.read(1) == 0 {
			return 0
		}
		return c.read(4 * uint(c.read(3)+1))
	}
	switch nibbles := uint32(bits.Len32(value)+3) / 4; nibbles {
	case 0:
		c.write(0, 1)
	case 8:
		c.write(0xf, 4)
		c.write(value, 32)
	default:
		c.write(value<<4|(nibbles-1)<<1|1, 4*uint(nibbles+1))
	}
	return value
}

// change codes value as a signed difference from base, zigzagged into a number.
func (c *coder) change(value, base int32) int32 {
	difference := value - base
	zigzag := c.number(uint32(difference<<1 ^ difference>>31))
	return base + (int32(zigzag>>1) ^ -int32(zigzag&1))
}

// turn is change for an angle, which goes the short way round.
func (c *coder) turn(value, base game.Angle) game.Angle {
	return base + game.Angle(c.change(int32(int16(value-base)), 0))
}

func (c *coder) vec(value, base game.Vec) game.Vec {
	return game.Vec{X: c.change(value.X, base.X), Y: c.change(value.Y, base.Y), Z: c.change(value.Z, base.Z)}
}

// serial codes the low 16 bits of a count that never ends. A reader takes the
// count with those bits that is nearest to value.
func (c *coder) serial(value int64) int64 {
	low := c.bits(uint32(value), 16)
	return value + int64(int16(low-uint32(value)))
}

// count is number for the small counts that are kept in 16 bits.
func (c *coder) count(value uint16) uint16 { return uint16(c.number(uint32(value))) }
