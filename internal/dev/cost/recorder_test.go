package cost

import (
	"runtime"
	"testing"

	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/run"
)

// BenchmarkFlightRecorder gives what it adds to a bot-tick on the real clock. Each
// round runs without it, with it twice, and without again, so that a drift of the machine cancels.
func BenchmarkFlightRecorder(b *testing.B) {
	p, err := profiles.Parse([]byte(skirmish(*bots, *length)), ".")
	check(b, err)
	test, err := run.Prepare(p, drivers.Shipped())
	check(b, err)
	cost := func(record bool) float64 {
		runtime.GC()
		r, err := test.Run(b.Context(), run.Options{Record: record})
		check(b, err)
		if r.Distorted || (r.WorstBots[0].Recording != nil) != record {
			b.Fatalf("the bots fell behind, or were not recorded as asked: %v", r.Reasons)
		}
		return microseconds(r.Cost)
	}
	means(b, func() map[string]float64 {
		first, with, last := cost(false), cost(true)+cost(true), cost(false)
		return map[string]float64{"µs/bot-tick": (first + last) / 2, "%added": 100 * (with/(first+last) - 1)}
	})
}
