package engine

import (
	"testing"
	"time"
)

func TestTheEstimateHoldsHoweverOverloadedTheRun(t *testing.T) {
	// A bot costs 1/1000 of the time since it last ran, and bots join over a second.
	const tick, capacity = 16 * time.Millisecond, 1000
	for _, most := range []time.Duration{500, 1500, 6000} {
		var e effort
		period := tick
		for now := time.Duration(0); now < 20*time.Second; now += period {
			bots := min(most*now/time.Second, most)
			busy := bots * min(period, time.Second) / capacity
			e.current.covered += bots * tick
			e.notePass(now, now+busy)
			period = max(busy, tick)
		}
		if got := e.canCarry(); got < 0.4*capacity || got > 0.75*capacity {
			t.Errorf("with %d bots the estimate is %.0f, want some way under %d", most, got, capacity)
		}
	}
}
