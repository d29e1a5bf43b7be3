package splitmix

import "testing"

// Saved digests depend on these numbers, which are the reference generator's.
func TestTheStreamIsSplitMix64(t *testing.T) {
	for n, want := range []uint64{0xe220a8397b1dcdaf, 0x6e789e6aa1b965f4, 0x06c45d188009454f} {
		if got := Nth(0, uint64(n)); got != want {
			t.Errorf("number %d of seed 0 is %#x, want %#x", n, got, want)
		}
	}
}
