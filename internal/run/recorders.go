package run

import (
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
)

// startRecording gives the seat its recorder, for all of its lives.
func (s *seat) startRecording() {
	w := s.squad.worker
	targetIndex := -1
	if targets := len(w.profile.Targets); targets > 0 {
		targetIndex = w.roster.target(s.number, targets)
	}
	s.figures = w.collector.Bot(s.number, s.groupIndex, targetIndex)
	s.recorder = w.options.Live.Tee(s.figures, s.group.Name)
	if r := w.replay; r != nil && r.bot == s.number {
		s.tracer = &r.tracer
		if r.tracer.Recorder != nil {
			s.recorder = tee{s.recorder, r.tracer.Recorder}
		}
	}
}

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

// A sharedRecorder takes the samples that belong to no bot, from any goroutine.
type sharedRecorder struct {
	mu        sync.Mutex
	collector *result.Collector
	next      metric.Recorder
}

func (s *session) newSharedRecorder() *sharedRecorder {
	collector := s.layout.NewCollector()
	r := &sharedRecorder{collector: collector, next: collector.Shared()}
	if s.launcher != nil || s.server != nil {
		r.next = s.options.Live.Tee(r.next, "")
	}
	return r
}

func (r *sharedRecorder) Observe(id metric.ID, at time.Duration, value float64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.next.Observe(id, at, value)
}

func (r *sharedRecorder) Count(id metric.ID, at time.Duration, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.next.Count(id, at, n)
}

func (r *sharedRecorder) CountCause(id metric.ID, at time.Duration, cause string, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.next.CountCause(id, at, cause, n)
}

func (r *sharedRecorder) publish(now time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.collector.Publish(now)
}

// finish hands over the collector. Later samples are discarded.
func (r *sharedRecorder) finish() *result.Collector {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.next = metric.Discard{}
	return r.collector
}
