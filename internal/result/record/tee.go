package record

import (
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
)

// A Tee writes each sample to two recorders.
type Tee [2]metric.Recorder

// Observe writes to both.
func (t Tee) Observe(id metric.ID, at time.Duration, value float64) {
	t[0].Observe(id, at, value)
	t[1].Observe(id, at, value)
}

// Count writes to both.
func (t Tee) Count(id metric.ID, at time.Duration, n int) {
	t[0].Count(id, at, n)
	t[1].Count(id, at, n)
}

// CountCause writes to both.
func (t Tee) CountCause(id metric.ID, at time.Duration, cause string, n int) {
	t[0].CountCause(id, at, cause, n)
	t[1].CountCause(id, at, cause, n)
}

// ObserveCause writes to both.
func (t Tee) ObserveCause(id metric.ID, at time.Duration, cause string, value float64) {
	t[0].ObserveCause(id, at, cause, value)
	t[1].ObserveCause(id, at, cause, value)
}
