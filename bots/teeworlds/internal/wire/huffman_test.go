package wire

import (
	"bytes"
	"testing"
)

// The worked example of libtw2's doc/huffman.md.
var (
	examplePlain      = []byte{0x00, 0x01, 0x00, 0x02, 0x00, 0x80, 0x00}
	exampleCompressed = []byte{0xb1, 0x08, 0x2a, 0x6e, 0x00}
)

func TestHuffmanMatchesTheDescribedExample(t *testing.T) {
	if got := appendCompressed(nil, examplePlain); !bytes.Equal(got, exampleCompressed) {
		t.Errorf("compressed to % x, want % x", got, exampleCompressed)
	}
	if got, ok := decompress(make([]byte, len(examplePlain)), exampleCompressed); !ok || !bytes.Equal(got, examplePlain) {
		t.Errorf("decompressed to % x, %v", got, ok)
	}
}

// One mistyped bit in the table would leave a gap or an overlap.
func TestEveryRunOfBitsBeginsWithExactlyOneCode(t *testing.T) {
	var claims [1 << longestCode]int
	for _, c := range codeOf {
		for bits := int(c.bits); bits < len(claims); bits += 1 << c.length {
			claims[bits]++
		}
	}
	for bits, n := range claims {
		if n != 1 {
			t.Fatalf("%015b begins with %d codes", bits, n)
		}
	}
}

func TestDecompressRefusesTooMuchAndTooLittle(t *testing.T) {
	if _, ok := decompress(make([]byte, len(examplePlain)-1), exampleCompressed); ok {
		t.Error("seven bytes fitted in six")
	}
	if _, ok := decompress(make([]byte, 100), exampleCompressed[:3]); ok {
		t.Error("the end marker was not missed")
	}
}

func FuzzHuffman(f *testing.F) {
	var everyByte []byte
	for b := range 256 {
		everyByte = append(everyByte, byte(b))
	}
	f.Add(everyByte)
	f.Add(exampleCompressed)
	f.Fuzz(func(t *testing.T, data []byte) {
		room := make([]byte, len(data))
		decompress(room, data)
		if got, ok := decompress(room, appendCompressed(nil, data)); !ok || !bytes.Equal(got, data) {
			t.Errorf("came back as % x, %v", got, ok)
		}
	})
}
