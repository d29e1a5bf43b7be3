package builtin

import (
	"math/rand/v2"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
)

// A rhythm cuts a bot's ticks into spans of drawn lengths, which carry on
// from one plan to the next.
type rhythm struct {
	span    play.Range
	left    int // ticks of the current span
	started bool
}

// take uses up to most ticks of the current span, and tells whether they begin it.
func (r *rhythm) take(rng *rand.Rand, tick time.Duration, most int) (ticks int, fresh bool) {
	if fresh = r.left == 0; fresh {
		r.left = max(1, r.span.Draw(rng, tick))
		if !r.started {
			// Start part of the way through, so that bots do not change in unison.
			r.left, r.started = 1+rng.IntN(r.left), true
		}
	}
	ticks = min(r.left, most)
	r.left -= ticks
	return ticks, fresh
}
