// Package tally turns the arena's journal into samples. Bots and the server
// both use it, so that a figure means the same on either side.
package tally

import (
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// Metrics lists what Record records.
func Metrics() []metric.ID {
	return []metric.ID{
		metric.InputQueueDelay, metric.InputQueueDepth, metric.Rewind,
		metric.InputsRun, metric.InputsRepeated, metric.InputsLate, metric.InputsLost, metric.InputsDiscarded,
		metric.FrozenTicks, metric.PlayerTicks, metric.HitsConfirmed,
	}
}

// Record records one turn of a player, which took place at the given time.
func Record(to metric.Recorder, rules *game.Rules, at time.Duration, record *wire.Record) {
	if record.Mishaps != (wire.Mishaps{}) {
		count(to, metric.InputsLate, at, record.Mishaps.Late)
		count(to, metric.InputsLost, at, record.Mishaps.Lost)
		count(to, metric.InputsDiscarded, at, record.Mishaps.Discarded)
	}
	switch record.Turn {
	case wire.Idle:
		return
	case wire.Ran:
		to.Count(metric.InputsRun, at, 1)
		to.Observe(metric.InputQueueDelay, at, metric.Ms(record.Wait.Duration()))
	case wire.Repeated:
		to.Count(metric.InputsRepeated, at, 1)
	case wire.Frozen:
		to.Count(metric.FrozenTicks, at, 1)
	}
	if !record.Second {
		to.Count(metric.PlayerTicks, at, 1)
		to.Observe(metric.InputQueueDepth, at, float64(record.Depth))
	}
	if verdict := &record.Verdict; verdict.Outcome != game.NoShot {
		to.Observe(metric.Rewind, at, metric.Ms(rules.Duration(game.Moment(verdict.Rewind))))
		if verdict.Outcome == game.Hit {
			to.Count(metric.HitsConfirmed, at, 1)
		}
	}
}

func count(to metric.Recorder, id metric.ID, at time.Duration, n uint16) {
	if n > 0 {
		to.Count(id, at, int(n))
	}
}
