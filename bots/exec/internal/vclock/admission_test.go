//go:build linux

package vclock

import (
	"testing"
	"testing/synctest"
)

func TestRunsPlayTogetherOnlyWithinTheMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := &Gate{free: func() float64 { return 1000 }}
		leaves := make(chan func(), 4)
		enter := func(c Crowd) {
			go func() {
				if leave, err := gate.Enter(t.Context(), c); err == nil {
					leaves <- leave
				}
			}()
		}
		want := func(inside int, when string) {
			t.Helper()
			synctest.Wait()
			if len(leaves) != inside {
				t.Fatalf("%s, %d runs play, want %d", when, len(leaves), inside)
			}
		}
		for range 3 {
			enter(Crowd{Servers: 1, Clients: 10})
		}
		want(1, "before anything is weighed")
		gate.Weigh(100, 20)
		want(2, "at 300 bytes each")
		gate.Weigh(100, 90)
		(<-leaves)()
		want(1, "once they have grown past the budget")
		(<-leaves)()
		want(1, "when the last has its turn")

		gate.client = 1
		enter(Crowd{Servers: 1, Clients: 1, Alone: true})
		want(1, "while one that must be alone waits")
		(<-leaves)()
		want(1, "when it is alone")
		enter(Crowd{Servers: 1, Clients: 1})
		want(1, "while it plays")
	})
}

func TestMemoryCountsAProgramBehindItsWrapper(t *testing.T) {
	hog := build(t, writeFile(t, "hog.c", "#include <string.h>\n#include <unistd.h>\nchar a[20000000];\nint main() { memset(a, 1, sizeof a); pause(); }"))
	s := start(t, Config{}, "sh", "-c", `"$0"; true`, hog)
	s.mustRunUntil(t, 1e9)
	if bytes := s.Memory(); bytes < 20e6 || bytes > 25e6 {
		t.Errorf("it takes %v bytes, want a little over 20 million", bytes)
	}
	if free := freeMemory(); free < 20e6 || free > 1e15 {
		t.Errorf("%v bytes are free", free)
	}
}
