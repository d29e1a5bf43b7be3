package record

import (
	"maps"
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
	return samples{groups: make([][]*accumulator, 2*(len(l.spec.Groups)+1)), timeline: timeline{step: stepFor(l.spec.Duration)}}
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

// A span is the part of a Sum that came after some moment.
type span struct {
	from time.Duration
	samples
	// bots are as they were then.
	bots map[int][]Recorder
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

// BeginSpan starts the stretch that Span covers, in place of any earlier one.
func (s *Sum) BeginSpan(now time.Duration) {
	l := s.layout
	s.span = &span{from: now, samples: l.newSamples(), bots: maps.Clone(s.bots)}
	// As from a warm-up, only the figures of joining are carried over. None of them is ever left out.
	carry := func(into, from []*accumulator) []*accumulator {
		into = l.addEach(into, from, func(r route) bool { return r.wholeRun })
		for _, a := range into {
			if a != nil {
				a.botMicros = 0
			}
		}
		return into
	}
	for i, bins := range s.groups {
		s.span.groups[i] = make([]*accumulator, len(bins))
		for segments := range slices.Chunk(bins, len(l.cuts)-1) {
			s.span.groups[i] = carry(s.span.groups[i], segments)
		}
	}
	s.span.targets = carry(nil, s.targets)
}

// Span gives the result of a run whose warm-up lasted until BeginSpan, and which ended at
// o.Elapsed. It names no worst bots, whose figures cannot be split. Before BeginSpan it is nil.
func (s *Sum) Span(o Outcome) *result.Result {
	if s.span == nil {
		return nil
	}
	l, from := s.layout, result.Seconds(s.span.from)
	r := l.begin(o)
	r.Partial, r.Run.Interim, r.Run.LongestStall = false, false, 0
	r.Run.Warmup, r.Run.Duration = max(r.Run.Warmup, from), r.Run.Elapsed
	for collector, bots := range s.bots {
		earlier := s.span.bots[collector]
		for i, bot := range bots {
			if i < len(earlier) {
				bot = bot.without(&earlier[i])
			}
			l.gatherBot(r, bot, result.Span{From: s.span.from, Until: o.Elapsed})
		}
	}
	r.WorstBots = nil
	l.gatherAccumulators(r, &s.span.samples)
	r.Timeline, r.Windows = s.timeline.gather(l, time.Duration(r.Run.Elapsed)), l.windows(from, r.Run.Elapsed, false)
	r.Blame = slices.DeleteFunc(slices.Concat(o.Blame, latePlans(r, o.Blame)), func(b result.Blame) bool { return b.Until <= from })
	l.conclude(r, result.Shard{})
	return r
}

// without returns a copy of the bot that lacks what an earlier copy had. The rest counts for its present target.
func (r *Recorder) without(earlier *Recorder) Recorder {
	rest := *r
	rest.segments, rest.stays = slices.Clone(r.segments), nil
	if earlier.inLobby == r.inLobby { // A Kickoff has cleared them already.
		for i, before := range earlier.segments {
			rest.segments[i].corrections -= before.corrections
			rest.segments[i].micros -= before.micros
		}
	}
	return rest
}
