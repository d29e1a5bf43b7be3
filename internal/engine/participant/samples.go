package participant

import (
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
)

// A Sample is a value on its way to a recorder.
type Sample struct {
	ID metric.ID
	// Counted says that it is added to a counter, and not observed.
	Counted bool
	At      time.Duration
	Value   float64
	Cause   string
}

// Record gives the sample to a recorder.
func (s Sample) Record(to metric.Recorder) {
	switch {
	case !s.Counted:
		to.ObserveCause(s.ID, s.At, s.Cause, s.Value)
	case s.Value == 0:
	case s.Cause == "":
		to.Count(s.ID, s.At, int(s.Value))
	default:
		to.CountCause(s.ID, s.At, s.Cause, int(s.Value))
	}
}

// A RecorderFunc is a metric.Recorder that hands each sample to one function.
type RecorderFunc func(Sample)

// Observe hands the sample on.
func (f RecorderFunc) Observe(id metric.ID, at time.Duration, value float64) {
	f.ObserveCause(id, at, "", value)
}

// ObserveCause hands the sample on.
func (f RecorderFunc) ObserveCause(id metric.ID, at time.Duration, cause string, value float64) {
	f(Sample{ID: id, At: at, Value: value, Cause: cause})
}

// Count hands the sample on.
func (f RecorderFunc) Count(id metric.ID, at time.Duration, n int) { f.CountCause(id, at, "", n) }

// CountCause hands the sample on.
func (f RecorderFunc) CountCause(id metric.ID, at time.Duration, cause string, n int) {
	f(Sample{ID: id, Counted: true, At: at, Value: float64(n), Cause: cause})
}

// SamplesMax bounds those that wait in a SampleQueue.
const SamplesMax = 1 << 17

// A SampleQueue carries samples from any goroutine to the one that may use a bot's recorder.
type SampleQueue struct {
	mu      sync.Mutex
	waiting []Sample
	spare   []Sample // only the flushing goroutine touches it
}

// Put adds all of the samples, or none if they do not fit, and tells how many now wait.
func (q *SampleQueue) Put(samples ...Sample) (waiting int, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if ok = len(q.waiting)+len(samples) <= SamplesMax; ok {
		q.waiting = append(q.waiting, samples...)
	}
	return len(q.waiting), ok
}

// Flush records what was put before the call, and tells how many that was.
func (q *SampleQueue) Flush(to metric.Recorder) int {
	q.mu.Lock()
	q.waiting, q.spare = q.spare[:0], q.waiting
	q.mu.Unlock()
	for _, s := range q.spare {
		s.Record(to)
	}
	return len(q.spare)
}

// Masked returns a recorder that passes each cause through mask.
func Masked(next metric.Recorder, mask func(string) string) metric.Recorder {
	return maskedRecorder{next, mask}
}

type maskedRecorder struct {
	metric.Recorder
	mask func(string) string
}

func (r maskedRecorder) CountCause(id metric.ID, at time.Duration, cause string, n int) {
	r.Recorder.CountCause(id, at, r.mask(cause), n)
}

func (r maskedRecorder) ObserveCause(id metric.ID, at time.Duration, cause string, value float64) {
	r.Recorder.ObserveCause(id, at, r.mask(cause), value)
}
