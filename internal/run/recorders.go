package run

import (
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// sharedSamples takes the samples that belong to no bot, from any goroutine.
type sharedSamples struct {
	mu sync.Mutex
	// collector is nil until the layout is known, for which a server may have to run. Its samples wait in early.
	collector *record.Collector
	early     []func()
	tee       func(next metric.Recorder, group string) metric.Recorder
	closed    bool
}

// recorder returns one whose samples also count for a group, unless that is "", and for a server, unless that is -1.
func (s *sharedSamples) recorder(group string, server int) metric.Recorder {
	next := sync.OnceValue(func() metric.Recorder { return s.tee(s.collector.SharedIn(group, server), group) })
	return participant.RecorderFunc(func(sample participant.Sample) {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch {
		case s.closed:
		case s.collector == nil:
			s.early = append(s.early, func() { sample.Record(next()) })
		default:
			sample.Record(next())
		}
	})
}

func (s *sharedSamples) open(collector *record.Collector, tee func(metric.Recorder, string) metric.Recorder) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.collector, s.tee = collector, tee
	for _, write := range s.early {
		write()
	}
	s.early = nil
}

func (s *sharedSamples) leaveOut(span blame.Interval) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.collector.LeaveOut(span)
}

func (s *sharedSamples) publish(now time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.collector.Publish(now)
}

func (s *sharedSamples) drain(now time.Duration) *record.Batch {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.collector.Drain(now)
}

// close hands over the collector. Later samples are discarded.
func (s *sharedSamples) close() *record.Collector {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	return s.collector
}
