// Package batch reads and writes the protocol's PlanRequest and PlanResponse.
//
// They are the only messages sent while bots play, and generated code would
// make some eighty allocations for each view and its plan. Here they go
// straight between bytes and package play, losing nothing, so that a behaviour
// sees the same views in and out of process. The tests hold this package to
// the generated code.
package batch

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/loadbot-project/loadbot/driver/play"
)

// A tag is a field's number × 8, plus its wire type. All of ours fit one byte.
type tag uint64

const (
	varint = tag(protowire.VarintType)
	double = tag(protowire.Fixed64Type)
	nested = tag(protowire.BytesType)

	vecX = 1<<3 | double
	vecY = 2<<3 | double
	vecZ = 3<<3 | double
)

// A writer appends fields, and like any other leaves out numbers that are 0.
type writer struct{ bytes []byte }

func (w *writer) always(t tag, v uint64) { w.bytes = binary.AppendUvarint(append(w.bytes, byte(t)), v) }

func (w *writer) uint(t tag, v uint64) {
	if v != 0 {
		w.always(t, v)
	}
}

func (w *writer) bool(t tag, v bool) {
	if v {
		w.always(t, 1)
	}
}

func (w *writer) float(t tag, v float64) {
	if bits := math.Float64bits(v); bits != 0 {
		w.bytes = binary.LittleEndian.AppendUint64(append(w.bytes, byte(t)), bits)
	}
}

func (w *writer) vec(t tag, v play.Vec) {
	start := w.begin(t)
	w.float(vecX, v.X)
	w.float(vecY, v.Y)
	w.float(vecZ, v.Z)
	w.end(start)
}

// begin opens a nested field, with one byte for its length.
func (w *writer) begin(t tag) (start int) {
	w.bytes = append(w.bytes, byte(t), 0)
	return len(w.bytes)
}

// end fills in the length, and makes room if it needs more than its byte.
func (w *writer) end(start int) {
	length := uint64(len(w.bytes) - start)
	if length < 0x80 {
		w.bytes[start-1] = byte(length)
		return
	}
	var room [binary.MaxVarintLen64]byte
	w.bytes = slices.Replace(w.bytes, start-1, start, binary.AppendUvarint(room[:0], length)...)
}

var errMalformed = errors.New("the message is not valid protobuf")

// A reader steps through one message's fields.
type reader struct {
	rest []byte
	*shared

	// The current field has a number in bits, or a nested message in body.
	tag  tag
	bits uint64
	body []byte
}

// shared is what a reader has in common with those of its nested messages.
type shared struct {
	malformed bool
	// stats backs the Stats of one view's entities.
	stats []float64
}

func (r *reader) next() bool {
	if len(r.rest) == 0 {
		return false
	}
	number, kind, n := protowire.ConsumeTag(r.rest)
	if n > 0 {
		r.tag, r.rest = tag(protowire.EncodeTag(number, kind)), r.rest[n:]
		switch kind {
		case protowire.VarintType:
			r.bits, n = protowire.ConsumeVarint(r.rest)
		case protowire.Fixed64Type:
			r.bits, n = protowire.ConsumeFixed64(r.rest)
		case protowire.BytesType:
			r.body, n = protowire.ConsumeBytes(r.rest)
		default:
			n = protowire.ConsumeFieldValue(number, kind, r.rest)
		}
	}
	if n < 0 {
		r.malformed = true
		return false
	}
	r.rest = r.rest[n:]
	return true
}

func (r *reader) err() error {
	if r.malformed {
		return errMalformed
	}
	return nil
}

func (r *reader) inner() reader { return reader{rest: r.body, shared: r.shared} }

func (r *reader) int() int { return int(int32(r.bits)) }

func (r *reader) float() float64 { return math.Float64frombits(r.bits) }

func (r *reader) vec(into *play.Vec) {
	f := r.inner()
	for f.next() {
		switch f.tag {
		case vecX:
			into.X = f.float()
		case vecY:
			into.Y = f.float()
		case vecZ:
			into.Z = f.float()
		}
	}
}
