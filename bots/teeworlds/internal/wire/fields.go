// Package wire encodes the datagrams and messages of Teeworlds 0.7.
//
// It is written from the description in the doc folder of
// github.com/heinrich5991/libtw2. The Huffman code and the numbers and layouts
// of messages are those of Teeworlds, by Magnus Auvinen and its contributors.
package wire

import "bytes"

// The bits of an integer's bytes. Only the first byte has a sign.
const (
	extendBit = 0x80
	signBit   = 0x40
)

// AppendInts appends each value in one to five bytes.
func AppendInts(b []byte, values ...int32) []byte {
	for _, value := range values {
		var next byte
		if value < 0 {
			next, value = signBit, ^value
		}
		next |= byte(value & 0x3f)
		for value >>= 6; value != 0; value >>= 7 {
			b = append(b, next|extendBit)
			next = byte(value & 0x7f)
		}
		b = append(b, next)
	}
	return b
}

// AppendStrings appends each string and a zero byte to end it.
func AppendStrings(b []byte, values ...string) []byte {
	for _, value := range values {
		b = append(append(b, value...), 0)
	}
	return b
}

// A Reader takes fields from the front of a message. After a field that is
// missing or malformed it gives zeros, so OK need only be checked at the end.
type Reader struct {
	rest   []byte
	broken bool
}

// NewReader reads from b.
func NewReader(b []byte) Reader { return Reader{rest: b} }

// OK reports whether every field so far was there.
func (r *Reader) OK() bool { return !r.broken }

// Len is the number of bytes left.
func (r *Reader) Len() int { return len(r.rest) }

func (r *Reader) fail() { r.rest, r.broken = nil, true }

// Int reads an integer.
func (r *Reader) Int() int32 {
	const longest = 5
	var value int32
	for i, b := range r.rest[:min(len(r.rest), longest)] {
		if i == 0 {
			value = int32(b & 0x3f)
		} else {
			value |= int32(b&0x7f) << (7*i - 1)
		}
		if b&extendBit == 0 {
			if r.rest[0]&signBit != 0 {
				value = ^value
			}
			r.rest = r.rest[i+1:]
			return value
		}
	}
	r.fail()
	return 0
}

// SkipString passes over a string.
func (r *Reader) SkipString() {
	_, rest, found := bytes.Cut(r.rest, []byte{0})
	r.rest, r.broken = rest, r.broken || !found
}

// Rest gives all that is left.
func (r *Reader) Rest() []byte { return r.rest }

// Data reads a length and then that many bytes.
func (r *Reader) Data() []byte {
	size := int(r.Int())
	if size < 0 || size > len(r.rest) {
		r.fail()
		return nil
	}
	data := r.rest[:size]
	r.rest = r.rest[size:]
	return data
}
