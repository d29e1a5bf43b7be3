package record

import (
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/result"
)

// samples holds accumulators, any of which may be nil.
type samples struct {
	// groups holds each group's accumulators by segment, made when first written, and then again for what is left out.
	// The extra, last group is for samples that belong to no bot. Then all come again, for before a Kickoff.
	groups   [][]*accumulator
	targets  []*accumulator
	timeline timeline
}

func (l *Layout) newSamples() samples {
	step := stepFor(l.spec.Duration)
	if l.spec.Followed {
		step = time.Second
	}
	return samples{groups: make([][]*accumulator, 2*(len(l.spec.Groups)+1)), timeline: timeline{step: step}}
}

// add takes in other's groups and targets, and shares nothing with it.
func (s *samples) add(other *samples, l *Layout) {
	for i, segments := range other.groups {
		s.groups[i] = l.addEach(s.groups[i], segments, everything)
	}
	s.targets = l.addEach(s.targets, other.targets, everything)
}

// A Batch is what a collector has recorded since the batch before.
type Batch struct {
	samples
	collector int
	slices    map[sliceKey]*result.Slice
	// bots are copies, with their figures from the start.
	bots []Recorder
}

// Drain gives away the collector's samples, with the connected time up to now.
// It merges nothing, so a worker can afford it between two frames.
func (c *Collector) Drain(now time.Duration) *Batch {
	b := &Batch{collector: c.index, bots: make([]Recorder, len(c.bots))}
	c.shared.settle(now)
	for i, bot := range c.bots {
		bot.settle(now)
		b.bots[i] = *bot
		b.bots[i].segments, b.bots[i].stays = slices.Clone(bot.segments), slices.Clone(bot.stays)
	}
	c.drained = c.totals()
	// Recorders point at these, so they are emptied in place.
	for _, segments := range c.groups {
		b.groups = append(b.groups, slices.Clone(segments))
		clear(segments)
	}
	b.targets = make([]*accumulator, len(c.targets))
	for i, target := range c.targets {
		if target != nil {
			b.targets[i] = new(*target)
			*target = *c.layout.newAccumulator()
		}
	}
	b.timeline, c.timeline.points, c.cursor = c.timeline, nil, cursor{}
	b.slices, c.slices = c.slices, map[sliceKey]*result.Slice{}
	return b
}

// A Sum adds up batches. However a run's samples were cut into batches, they
// have the same sum. It is used from one goroutine at a time.
type Sum struct {
	layout *Layout
	samples
	// bots holds each collector's latest.
	bots map[int][]Recorder
	// span is nil until BeginSpan.
	span *span
}

// NewSum returns an empty one.
func (l *Layout) NewSum() *Sum {
	return &Sum{layout: l, samples: l.newSamples(), bots: map[int][]Recorder{}}
}

// Add uses up a batch. Those of one collector must come in order.
func (s *Sum) Add(b *Batch) {
	l := s.layout
	s.add(&b.samples, l)
	s.timeline.add(&b.timeline, l)
	s.bots[b.collector] = b.bots
	if s.span != nil {
		s.span.add(&b.samples, l)
	}
	l.tracksMu.Lock()
	defer l.tracksMu.Unlock()
	handOver(b.slices)
}
