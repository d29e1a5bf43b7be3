package engine

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver"
)

func TestTheTimerQueueAgreesWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, entries := range []int{1, 2, 3, 12, 16, 17, 64} {
		a, deadlines := newTimerQueue(entries), slices.Repeat([]time.Duration{driver.Never}, entries)
		for range 2000 {
			entry, at := random.IntN(entries), time.Duration(random.IntN(8)) // few values, so many ties
			if at == 0 {
				at = driver.Never
			}
			a.set(entry, at)
			deadlines[entry] = at
			earliest := slices.Min(deadlines)
			if got, want := a.first(), (timer{earliest, slices.Index(deadlines, earliest)}); got != want {
				t.Fatalf("the first of %v is %+v, want %+v", deadlines, got, want)
			}
		}
	}
}
