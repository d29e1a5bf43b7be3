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

// addEach adds the chosen metrics of accumulators to those in the same places, which it returns.
func (l *Layout) addEach(into, from []*accumulator, chosen filter) []*accumulator {
	into = append(into, make([]*accumulator, max(len(from)-len(into), 0))...)
	for i, a := range from {
		if a == nil {
			continue
		}
		if into[i] == nil {
			into[i] = l.newAccumulator()
		}
		into[i].botsAtStart += a.botsAtStart
		l.absorb(into[i], a, chosen)
	}
	return into
}

// absorb adds to a the time of other, and its chosen samples.
func (l *Layout) absorb(a, other *accumulator, chosen filter) {
	a.botMicros += other.botMicros
	for slot, n := range other.counts {
		if chosen(l.routes[l.counters[slot].ID]) {
			a.counts[slot] += n
		}
	}
	for slot, h := range other.histograms {
		if h != nil && chosen(l.routes[l.distributions[slot].ID]) {
			a.histogram(uint16(slot), h.Precision).Add(h)
		}
	}
	for id, m := range other.rare {
		if chosen(l.routes[id]) {
			a.rareOf(&Measured{id, *m.Definition}).Add(m)
		}
	}
}
