package record

import "github.com/loadbot-project/loadbot/internal/result/aggregate"

// A accumulator holds the samples of one group in one segment, of one target, or of
// one point of the timeline. Its slices are indexed by route.slot.
type accumulator struct {
	histograms []*aggregate.Histogram
	counts     []int64
	// causes is nil until a cause is counted.
	causes []aggregate.Causes
	// botMicros is connected time, summed over the bots.
	botMicros int64
}

func (l *Layout) newAccumulator() *accumulator {
	return &accumulator{histograms: make([]*aggregate.Histogram, len(l.distributions)), counts: make([]int64, len(l.counters))}
}

func (s *accumulator) histogram(slot uint16, p aggregate.Precision) *aggregate.Histogram {
	if s.histograms[slot] == nil {
		s.histograms[slot] = &aggregate.Histogram{Precision: p}
	}
	return s.histograms[slot]
}

func (s *accumulator) countCause(slot uint16, cause string, n int64) {
	if s.causes == nil {
		s.causes = make([]aggregate.Causes, len(s.counts))
	}
	s.causes[slot].Add(cause, n)
}

// absorb adds other, a point of the timeline, to s.
func (s *accumulator) absorb(other *accumulator) {
	s.botMicros += other.botMicros
	for slot, n := range other.counts {
		s.counts[slot] += n
	}
	for slot, h := range other.histograms {
		if s.histograms[slot] == nil {
			s.histograms[slot] = h
		} else if h != nil {
			s.histograms[slot].Add(h)
		}
	}
}
