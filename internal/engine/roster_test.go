package engine

import (
	"testing"
	"time"
)

func TestACrowdIsSpreadOverTheTick(t *testing.T) {
	r := Roster{Seed: 1, Tick: 16 * time.Millisecond, MatchSize: 12, Groups: []Group{{End: 1200}}}
	var bots, matches [4]int
	for bot := range r.Bots() {
		bots[r.firstStart(bot)/(4*time.Millisecond)]++
	}
	for _, match := range r.Share(0, 1) {
		matches[r.firstTick(match)/(4*time.Millisecond)]++
	}
	for i := range bots {
		if bots[i] < 250 || matches[i] < 23 {
			t.Fatalf("the quarters of a tick start %v bots and %v matches, want them even", bots, matches)
		}
	}
}
