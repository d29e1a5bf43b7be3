package result

import (
	"slices"
	"strings"
)

// A sheet holds the samples of one group in one segment, of one target, or of
// one point of the timeline. Its slices are indexed by route.slot.
type sheet struct {
	histograms []*histogram
	counts     []int64
	// causes is nil until a cause is counted.
	causes []causes
	// botMicros is connected time, summed over the bots.
	botMicros int64
}

func (l *Layout) newSheet() *sheet {
	return &sheet{histograms: make([]*histogram, len(l.distributions)), counts: make([]int64, len(l.counters))}
}

func (s *sheet) histogram(slot uint16, p precision) *histogram {
	if s.histograms[slot] == nil {
		s.histograms[slot] = &histogram{precision: p}
	}
	return s.histograms[slot]
}

func (s *sheet) countCause(slot uint16, cause string, n int64) {
	if s.causes == nil {
		s.causes = make([]causes, len(s.counts))
	}
	s.causes[slot].add(cause, n)
}

// absorb adds other, a point of the timeline, to s.
func (s *sheet) absorb(other *sheet) {
	s.botMicros += other.botMicros
	for slot, n := range other.counts {
		s.counts[slot] += n
	}
	for slot, h := range other.histograms {
		if s.histograms[slot] == nil {
			s.histograms[slot] = h
		} else if h != nil {
			s.histograms[slot].add(h)
		}
	}
}

const (
	// maxCauses bounds a counter's causes, which may be a server's own words.
	maxCauses = 64
	// otherCauses holds the counts of those beyond maxCauses.
	otherCauses = "other"
	// maxCauseBytes is where a cause is cut off.
	maxCauseBytes = 200
)

// causes splits a counter. It keeps the maxCauses names that sort first, so
// that what is kept does not depend on the order of samples or merges.
type causes struct {
	// named is sorted by name.
	named []causeCount
	other int64
}

type causeCount struct {
	name  string
	count int64
}

func (c *causes) add(name string, n int64) {
	for i := range c.named {
		if c.named[i].name == name {
			c.named[i].count += n
			return
		}
	}
	if clean := strings.ToValidUTF8(name[:min(len(name), maxCauseBytes)], "?"); clean != name {
		c.add(clean, n)
		return
	}
	i, _ := slices.BinarySearchFunc(c.named, name, func(c causeCount, name string) int { return strings.Compare(c.name, name) })
	if name == otherCauses || i == maxCauses {
		c.other += n
		return
	}
	if len(c.named) == maxCauses {
		c.other += c.named[maxCauses-1].count
		c.named = c.named[:maxCauses-1]
	}
	c.named = slices.Insert(c.named, i, causeCount{name, n})
}

// addCauses adds the counts of from to into, within the bound of causes.
func addCauses(into, from map[string]int64) map[string]int64 {
	if len(from) == 0 {
		return into
	}
	var sum causes
	for _, counts := range []map[string]int64{into, from} {
		for name, n := range counts {
			sum.add(name, n)
		}
	}
	return sum.byName()
}

func (c *causes) byName() map[string]int64 {
	counts := make(map[string]int64, len(c.named))
	for _, cause := range c.named {
		counts[cause.name] = cause.count
	}
	if c.other > 0 {
		counts[otherCauses] = c.other
	}
	return counts
}
