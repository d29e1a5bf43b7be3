package record

import (
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/aggregate"
)

// An accumulator holds the samples of one group in one segment, of one target,
// or of one point of the timeline. Its slices are indexed by route.slot.
type accumulator struct {
	histograms []*aggregate.Histogram
	counts     []int64
	// rare holds causes and gauges, for which speed matters less.
	rare map[metric.ID]*result.Metric
	// botMicros is connected time, summed over the bots.
	botMicros   int64
	botsAtStart int64
}

func (l *Layout) newAccumulator() *accumulator {
	return &accumulator{histograms: make([]*aggregate.Histogram, len(l.distributions)), counts: make([]int64, len(l.counters))}
}

func (a *accumulator) histogram(slot uint16, p aggregate.Precision) *aggregate.Histogram {
	if a.histograms[slot] == nil {
		a.histograms[slot] = &aggregate.Histogram{Precision: p}
	}
	return a.histograms[slot]
}

func (a *accumulator) rareOf(m *Measured) *result.Metric {
	if a.rare[m.ID] == nil {
		if a.rare == nil {
			a.rare = map[metric.ID]*result.Metric{}
		}
		a.rare[m.ID] = &result.Metric{Definition: &m.Definition}
	}
	return a.rare[m.ID]
}

func (a *accumulator) countCause(counter *Measured, cause string, n int64) {
	m := a.rareOf(counter)
	m.Causes = aggregate.AddCause(m.Causes, counter.Causes, cause, n, aggregate.Plus)
}

func (a *accumulator) observeCause(distribution *Measured, cause string, p aggregate.Precision, steps int64, clamped bool) {
	m := a.rareOf(distribution)
	part, seen := m.Parts[cause]
	if !seen {
		part = &result.Metric{Samples: aggregate.Histogram{Precision: p}}
	}
	part.Count++
	part.Samples.Record(steps, clamped)
	if !seen {
		m.AddPart(cause, part)
	}
}

// absorb adds next, the following point of the timeline, to a.
func (a *accumulator) absorb(next *accumulator) {
	a.botMicros += next.botMicros
	for slot, n := range next.counts {
		a.counts[slot] += n
	}
	for slot, h := range next.histograms {
		if h != nil {
			a.histogram(uint16(slot), h.Precision).Add(h)
		}
	}
	for id, m := range next.rare {
		a.rareOf(&Measured{id, *m.Definition}).Add(m)
	}
}
