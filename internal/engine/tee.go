package engine

import (
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
)

// A tee writes each sample to two recorders.
type tee [2]metric.Recorder

func (t tee) Observe(id metric.ID, at time.Duration, value float64) {
	t[0].Observe(id, at, value)
	t[1].Observe(id, at, value)
}

func (t tee) Count(id metric.ID, at time.Duration, n int) {
	t[0].Count(id, at, n)
	t[1].Count(id, at, n)
}

func (t tee) CountCause(id metric.ID, at time.Duration, cause string, n int) {
	t[0].CountCause(id, at, cause, n)
	t[1].CountCause(id, at, cause, n)
}
