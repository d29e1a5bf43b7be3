package record

import (
	"maps"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
)

// A span is the part of a Sum that came after some moment.
type span struct {
	// from is when its warm-up ended.
	from time.Duration
	samples
	// bots are as they were then.
	bots map[int][]Recorder
}

// BeginSpan starts the stretch that Span covers, in place of any earlier one.
// The bots that are playing count as having started and joined in it.
func (s *Sum) BeginSpan(now time.Duration) {
	l := s.layout
	c := l.newCollector()
	for _, bots := range s.bots {
		for _, bot := range bots {
			if bot.connected > 0 {
				r := c.newRecorder(-1, int(bot.group), int(bot.targetIndex))
				r.setTarget(int(bot.targetIndex))
				r.Count(metric.BotsStarted, now, 1)
				r.Count(metric.BotsJoined, now, 1)
			}
		}
	}
	s.span = &span{from: now, samples: c.samples, bots: maps.Clone(s.bots)}
}

// EndWarmup drops all that the span has so far, but for the figures of joining.
func (s *Sum) EndWarmup(now time.Duration) {
	l, warmup := s.layout, s.span
	s.span = &span{from: now, samples: l.newSamples(), bots: maps.Clone(s.bots)}
	carry := func(into, from []*accumulator) []*accumulator {
		into = l.addEach(into, from, func(r route) bool { return r.wholeRun })
		for _, a := range into {
			if a != nil {
				a.botMicros = 0
			}
		}
		return into
	}
	// Those figures are never left out, so both halves of a group's bins go into the first.
	for i, bins := range warmup.groups {
		s.span.groups[i] = make([]*accumulator, len(bins))
		for segments := range slices.Chunk(bins, len(l.cuts)-1) {
			s.span.groups[i] = carry(s.span.groups[i], segments)
		}
	}
	s.span.targets = carry(nil, warmup.targets)
}

// Span judges the stretch from BeginSpan to o.Elapsed as a whole run. It names
// no worst bots, whose figures cannot be split. Before BeginSpan it is nil.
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
	l.gatherMissing(r, o.Missing, s.span.from)
	r.Timeline, r.Windows = s.timeline.gather(l, time.Duration(r.Run.Elapsed)), l.windows(from, r.Run.Elapsed, false)
	r.Blame = slices.DeleteFunc(gatherBlame(r, o.Blame), func(b result.Blame) bool { return b.Until <= from })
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
