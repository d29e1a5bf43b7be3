package inbox

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"
)

func TestDatagramsComeOutInOrderAndOnce(t *testing.T) {
	in := Inbox[string]{Limit: 1000}
	buffer := []byte("one")
	in.Put("a", 1, netip.AddrPort{}, buffer)
	copy(buffer, "two")
	in.Put("b", 2, netip.AddrPort{}, buffer)

	var got []string
	for range 3 {
		in.Drain(func(to string, at time.Duration, from netip.AddrPort, packet []byte) {
			got = append(got, fmt.Sprintf("%s %d %s", to, at, packet))
			if to == "a" {
				in.Put("c", 3, from, []byte("three"))
			}
		})
	}
	if want := []string{"a 1 one", "b 2 two", "c 3 three"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLimitHoldsForEmptyDatagramsToo(t *testing.T) {
	in := Inbox[int]{Limit: 10 * overheadBytes}
	for range 2 {
		taken := 0
		for range 100 {
			if in.Put(0, 0, netip.AddrPort{}, nil) {
				taken++
			}
		}
		if taken != 10 {
			t.Errorf("took %d, want 10", taken)
		}
		in.Drain(func(int, time.Duration, netip.AddrPort, []byte) {})
	}
}
