package aggregate

import (
	"testing"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
	"pgregory.net/rapid"
)

func TestTheLibraryReadsBackWhatIsEncoded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := Histogram{Precision: rapid.SampledFrom([]Precision{Coarse, Fine}).Draw(t, "precision")}
		for _, steps := range rapid.SliceOfN(rapid.Int64Range(0, MaxSteps), 1, 300).Draw(t, "samples") {
			h.Record(steps, false)
		}
		h.Flush()
		read, err := hdr.DecodePacked([]byte(h.Encode()))
		if err != nil {
			t.Fatal(err)
		}
		got, _ := read.Encode()
		if want, _ := h.Buckets.Encode(); string(got) != string(want) {
			t.Fatalf("read %s, want %s", got, want)
		}
	})
}

func BenchmarkEncodeAgainstTheLibrary(b *testing.B) {
	h := Histogram{Precision: Coarse}
	for steps := range int64(20) {
		h.Record(1000*steps, false)
	}
	h.Flush()
	b.Run("ours", func(b *testing.B) {
		for b.Loop() {
			h.Encode()
		}
	})
	b.Run("library", func(b *testing.B) {
		for b.Loop() {
			_, _ = h.Buckets.Encode()
		}
	})
}
