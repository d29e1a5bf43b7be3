package play

import (
	"math"
	"math/rand/v2"
	"time"
)

// A Duration is a parameter such as "200ms" or "4 ticks": the sum of a time
// and a number of ticks. They are kept apart because a bot may only learn the
// tick's length from its server.
type Duration struct {
	Time  time.Duration
	Ticks float64
}

// Length returns the duration as a time, given View.Tick.
func (d Duration) Length(tick time.Duration) time.Duration {
	return d.Time + time.Duration(math.Round(d.Ticks*float64(tick)))
}

// InTicks returns the nearest whole number of ticks, given View.Tick. Only a
// duration of nothing gives 0.
func (d Duration) InTicks(tick time.Duration) int {
	if d == (Duration{}) {
		return 0
	}
	return max(1, int((d.Length(tick)+tick/2)/tick))
}

// A Range is a parameter such as "200ms..1s". A single duration is both ends.
type Range struct{ Low, High Duration }

// Draw returns a number of ticks in the range, ends included, given View.Tick.
func (r Range) Draw(rng *rand.Rand, tick time.Duration) int {
	a, b := r.Low.InTicks(tick), r.High.InTicks(tick)
	low, high := min(a, b), max(a, b)
	return low + rng.IntN(high-low+1)
}
