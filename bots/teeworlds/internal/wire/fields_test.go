package wire

import (
	"bytes"
	"math"
	"testing"
)

func TestIntegersHaveTheDescribedBytes(t *testing.T) {
	for value, want := range map[int32][]byte{
		0:             {0x00},
		1:             {0x01},
		-1:            {0x40},
		63:            {0x3f},
		64:            {0x80, 0x01},
		-65:           {0xc0, 0x01},
		8192:          {0x80, 0x80, 0x01},
		math.MaxInt32: {0xbf, 0xff, 0xff, 0xff, 0x0f},
		math.MinInt32: {0xff, 0xff, 0xff, 0xff, 0x0f},
	} {
		if got := AppendInts(nil, value); !bytes.Equal(got, want) {
			t.Errorf("%d is written % x, want % x", value, got, want)
		}
		r := NewReader(want)
		if got := r.Int(); got != value || !r.OK() || r.Len() != 0 {
			t.Errorf("% x is read as %d (ok %v, %d left), want %d", want, got, r.OK(), r.Len(), value)
		}
	}
}

func TestReaderStaysBrokenAfterABadField(t *testing.T) {
	integer, data := func(r *Reader) { r.Int() }, func(r *Reader) { r.Data() }
	for name, c := range map[string]struct {
		message []byte
		read    func(*Reader)
	}{
		"no integer":           {nil, integer},
		"unfinished integer":   {[]byte{0x80}, integer},
		"integer of six bytes": {[]byte{0x80, 0x80, 0x80, 0x80, 0x80, 0x01, 0x07}, integer},
		"data past the end":    {[]byte{0x03, 0x07, 0x07}, data},
		"negative length":      {[]byte{0x40, 0x07}, data},
	} {
		r := NewReader(c.message)
		c.read(&r)
		if next := r.Int(); r.OK() || next != 0 {
			t.Errorf("%s: ok is %v and the next field %d", name, r.OK(), next)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add([]byte{0xff, 0xff, 0xff, 0xff, 0x7f, 0x02, 'h', 'i'})
	f.Fuzz(func(t *testing.T, message []byte) {
		r := NewReader(message)
		value, data := r.Int(), r.Data()
		again := NewReader(append(AppendInts(nil, value, int32(len(data))), data...))
		if again.Int() != value || !bytes.Equal(again.Data(), data) || !again.OK() {
			t.Errorf("%d and % x do not survive being written again", value, data)
		}
	})
}
