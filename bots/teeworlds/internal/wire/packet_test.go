package wire

import (
	"bytes"
	"reflect"
	"testing"
)

var describedPackets = map[string]struct {
	packet   Packet
	datagram []byte
}{
	"control": {
		Packet{Token: 0x01020304, Ack: 0x3ff, Control: true, Payload: []byte{ControlClose}},
		[]byte{0x07, 0xff, 0, 1, 2, 3, 4, 4},
	},
	"asking for a resend, and longer if compressed": {
		Packet{Token: NoToken, Ack: 0x102, Resend: true, Chunks: 1, Payload: []byte{0x00, 0x01, 0x77}},
		[]byte{0x09, 0x02, 1, 0xff, 0xff, 0xff, 0xff, 0x00, 0x01, 0x77},
	},
	"compressed": {
		Packet{Token: 5, Chunks: 2, Payload: examplePlain},
		append([]byte{0x10, 0, 2, 0, 0, 0, 5}, exampleCompressed...),
	},
}

func TestPacketsHaveTheDescribedBytes(t *testing.T) {
	for name, c := range describedPackets {
		if got := c.packet.Append(nil); !bytes.Equal(got, c.datagram) {
			t.Errorf("%s: written as % x, want % x", name, got, c.datagram)
		}
		if got, ok := ParsePacket(c.datagram, new([MaxPayload]byte)); !ok || !reflect.DeepEqual(got, c.packet) {
			t.Errorf("%s: read as %+v, %v", name, got, ok)
		}
	}
}

func TestMalformedPacketsAreRefused(t *testing.T) {
	header := func(flags byte) []byte { return []byte{flags, 0, 0, 1, 2, 3, 4} }
	for name, datagram := range map[string][]byte{
		"short":                   header(0)[:6],
		"long":                    make([]byte, MaxPacket+1),
		"connectionless":          header(flagConnectionless),
		"control with no message": header(flagControl),
		"swelling past the limit": appendCompressed(header(flagCompressed), make([]byte, MaxPayload+1)),
	} {
		if _, ok := ParsePacket(datagram, new([MaxPayload]byte)); ok {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestChunksHaveTheDescribedBytes(t *testing.T) {
	message := make([]byte, 0b10_000011)
	for _, c := range []struct {
		chunk  Chunk
		header []byte
	}{
		{Chunk{Message: message}, []byte{0x02, 0x03}},
		{Chunk{Vital: true, Resent: true, Sequence: 0x2a5, Message: message}, []byte{0xc2, 0x83, 0xa5}},
	} {
		payload := c.chunk.Append(nil)
		if !bytes.Equal(payload, append(c.header, message...)) {
			t.Errorf("the header is % x, want % x", payload[:len(c.header)], c.header)
		}
		if got, rest, ok := CutChunk(append(payload, 9)); !ok || !reflect.DeepEqual(got, c.chunk) || len(rest) != 1 {
			t.Errorf("read as %+v with %d left, %v", got, len(rest), ok)
		}
		for size := range payload {
			if _, _, ok := CutChunk(payload[:size]); ok {
				t.Errorf("accepted %d bytes of %d", size, len(payload))
			}
		}
	}
}

func TestSequencesWrapAround(t *testing.T) {
	if next := Sequence(1023).Next(); next != 0 {
		t.Errorf("%d follows 1023", next)
	}
	for _, pair := range [][2]Sequence{{1, 2}, {1023, 0}, {1000, 400}} {
		if earlier, later := pair[0], pair[1]; !later.After(earlier) || earlier.After(later) || later.After(later) {
			t.Errorf("%d and %d are out of order", earlier, later)
		}
	}
}

func FuzzPacket(f *testing.F) {
	for _, c := range describedPackets {
		f.Add(c.datagram)
	}
	f.Fuzz(func(t *testing.T, datagram []byte) {
		packet, ok := ParsePacket(datagram, new([MaxPayload]byte))
		if !ok {
			return
		}
		if again, ok := ParsePacket(packet.Append(nil), new([MaxPayload]byte)); !ok || !reflect.DeepEqual(again, packet) {
			t.Errorf("%+v came back as %+v", packet, again)
		}
		for chunk, rest, ok := CutChunk(packet.Payload); ok; chunk, rest, ok = CutChunk(rest) {
			if again, _, _ := CutChunk(chunk.Append(nil)); !reflect.DeepEqual(again, chunk) {
				t.Errorf("%+v came back as %+v", chunk, again)
			}
		}
	})
}
