package run

import (
	"slices"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// A sharedRecorder takes the samples that belong to no bot, from any goroutine.
type sharedRecorder struct {
	mu        *sync.Mutex // of the collector
	collector *record.Collector
	next      metric.Recorder
}

func (s *session) newSharedRecorder() *sharedRecorder {
	collector := s.layout.NewCollector()
	r := &sharedRecorder{mu: new(sync.Mutex), collector: collector, next: collector.Shared()}
	if s.test.needs != (participant.Needs{}) {
		r.next = s.options.Live.Tee(r.next, "")
	}
	return r
}

// sharedIn is participant.Run.RecorderIn.
func (s *session) sharedIn(group string, server int) metric.Recorder {
	r := s.shared
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.test.needs.Servers == participant.Elsewhere {
		server = -1
	}
	next := r.collector.SharedIn(slices.Index(s.test.spec.Groups, group), server)
	return &sharedRecorder{mu: r.mu, collector: r.collector, next: s.options.Live.Tee(next, group)}
}

func (r *sharedRecorder) Observe(id metric.ID, at time.Duration, value float64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.next.Observe(id, at, value)
}

func (r *sharedRecorder) ObserveCause(id metric.ID, at time.Duration, cause string, value float64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.next.ObserveCause(id, at, cause, value)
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
func (r *sharedRecorder) finish() *record.Collector {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.next = metric.Discard{}
	return r.collector
}
