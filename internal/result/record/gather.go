package record

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/aggregate"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// An Outcome is what a run knows of itself, beside its samples.
type Outcome struct {
	Version string
	Profile json.RawMessage
	Labels  result.Labels
	Run     result.RunInfo
	// Elapsed is how far the run's clock got. It matters only if the run is
	// Partial or of unknown length.
	Elapsed time.Duration
	Partial bool
	// Tick is the server's, if the bots learnt it.
	Tick  time.Duration
	Shard result.Shard
	Blame []result.Blame
	// Missing is what ticks_missing would gain if the bots stopped now. It is for a result in mid-run.
	Missing       []Missing
	Events        []result.Span
	Steering      []result.Steering
	Links         string
	Flows         []result.Flow
	Ticks         *result.TickProfile
	ServerProfile *result.ServerProfile

	Warnings, Notes []string
	Cost            result.Cost
}

// Result sums the collectors, whose workers must have stopped, and judges the run.
func (l *Layout) Result(o Outcome, collectors ...*Collector) *result.Result {
	return l.NewSum().Result(o, collectors...)
}

// Result judges the run by the batches so far, and the rest of any collectors whose
// workers have stopped. The result shares nothing with the Sum that may change.
func (s *Sum) Result(o Outcome, stopped ...*Collector) *result.Result {
	l := s.layout
	r := l.begin(o)
	elapsed := time.Duration(r.Run.Elapsed)
	for _, c := range stopped {
		c.shared.credit(elapsed)
		for _, bot := range c.bots {
			bot.credit(elapsed)
		}
		s.Add(c.Drain(elapsed))
	}
	for _, collector := range slices.Sorted(maps.Keys(s.bots)) {
		for _, bot := range s.bots[collector] {
			l.gatherBot(r, bot, result.Span{Until: elapsed})
		}
	}
	l.gatherAccumulators(r, &s.samples)
	l.gatherMissing(r, o.Missing, 0)
	r.Timeline, r.Windows = s.timeline.gather(l, elapsed), l.windows(0, r.Run.Elapsed, o.Shard.Count > 0)
	r.Blame = gatherBlame(r, o.Blame)
	l.conclude(r, o.Shard)
	return r
}

// begin makes a result that has all but what comes of the samples.
func (l *Layout) begin(o Outcome) *result.Result {
	elapsed := l.spec.Duration
	if o.Partial || elapsed == 0 {
		elapsed = min(max(o.Elapsed, 0), l.spec.end())
	}
	r := l.blankResult(o.Run)
	r.Version, r.Partial, r.Profile, r.Run.Elapsed = o.Version, o.Partial, o.Profile, result.Seconds(elapsed)
	r.Warnings, r.Notes, r.Events, r.Ticks, r.Cost = slices.Clone(o.Warnings), slices.Clone(o.Notes), o.Events, o.Ticks, o.Cost
	r.ServerProfile, r.Links, r.Flows, r.Labels = o.ServerProfile, o.Links, result.SumFlows(o.Flows), maps.Clone(o.Labels)
	r.Steering = o.Steering
	if o.Tick > 0 {
		r.Run.Tick, r.Run.TickLearnt = result.Seconds(o.Tick), true
	}
	if len(r.Profile) == 0 {
		r.Profile = json.RawMessage("{}")
	}
	if l.precision == aggregate.Coarse {
		r.Notes = append(r.Notes, "with so many groups and phases, percentiles are kept to within 1% rather than 0.1%")
	}
	if l.targetsOverflowed() {
		r.Notes = append(r.Notes, "only the first 1,000 targets that bots were sent to have figures of their own")
	}
	l.doubtObserved(r)
	return r
}

// doubtObserved marks the counters whose samples were lost to Observe, since their 0 would pass any rule.
func (l *Layout) doubtObserved(r *result.Result) {
	incomplete := map[string]string{}
	for slot, m := range l.counters {
		if l.observed[slot].Load() {
			incomplete[m.Name] = m.Name + " is a counter, so what was given to Observe is left out: record it with Count"
		}
	}
	if len(incomplete) > 0 {
		maps.Copy(incomplete, r.Run.Incomplete)
		r.Run.Incomplete = incomplete
	}
}

func (l *Layout) conclude(r *result.Result, shard result.Shard) {
	var rules []string
	for _, rule := range l.rules {
		rules = append(rules, rule.Text)
	}
	if shard.Count > 0 {
		r.Shard = &result.Part{Shard: shard, Rules: rules}
	}
	if err := r.Conclude(rules, rule.Judge); err != nil {
		r.Because(result.Fault, "%v", err)
		r.Verdict = result.Invalid
	}
}

// outline has every metric, phase and target, and no samples. It is all that a
// rule is read by, and so leaves out the figures of each group in each phase.
func (l *Layout) outline(run result.RunInfo) *result.Result {
	run.Clock = clock.Real
	if l.spec.Virtual {
		run.Clock = clock.Virtual
	}
	run.Tick, run.Groups = result.Seconds(l.spec.Tick), l.spec.Groups
	run.Warmup, run.Duration = result.Seconds(l.spec.Warmup), result.Seconds(l.spec.Duration)
	r := &result.Result{
		Format: result.Format, Run: run,
		Figures: l.blank(everything), Phases: map[string]*result.Phase{}, Targets: map[string]*result.Figures{},
	}
	for _, span := range l.spec.Phases {
		r.Phases[span.Name] = &result.Phase{From: result.Seconds(span.From), Until: result.Seconds(span.Until)}
	}
	for _, target := range l.targetNames() {
		r.Targets[target] = l.blankTarget()
	}
	return r
}

// blankResult has every set of figures, and no samples.
func (l *Layout) blankResult(run result.RunInfo) *result.Result {
	r := l.outline(run)
	r.Groups = l.blankGroups()
	for _, phase := range r.Phases {
		phase.Figures, phase.Groups = l.blank(everything), l.blankGroups()
	}
	return r
}

// A filter chooses metrics.
type filter func(route) bool

func everything(route) bool { return true }

// blank returns the chosen metrics with no samples, and each known cause at 0.
func (l *Layout) blank(chosen filter) result.Figures {
	f := result.Figures{Metrics: result.Metrics{}}
	for measured := range l.Definitions() {
		if !chosen(l.routes[measured.ID]) {
			continue
		}
		m := f.Metrics.Ensure(&measured.Definition)
		if len(measured.Causes) == 0 || m.Kind != metric.Counter {
			continue
		}
		m.Causes = map[string]int64{}
		for _, cause := range measured.Causes {
			m.Causes[cause] = 0
		}
	}
	return f
}

func (l *Layout) blankGroups() map[string]*result.Figures {
	groups := map[string]*result.Figures{}
	for _, group := range l.spec.Groups {
		groups[group] = new(l.blank(everything))
	}
	return groups
}

// gatherAccumulators adds each of c's accumulators to every set of figures that covers it.
func (l *Layout) gatherAccumulators(r *result.Result, c *samples) {
	for i, accumulators := range c.groups {
		group, inLobby := i%(len(c.groups)/2), i >= len(c.groups)/2
		for bin, s := range accumulators {
			if s == nil {
				continue
			}
			segments := len(l.cuts) - 1
			segment, leftOut := bin%segments, bin >= segments
			l.eachCover(r, group, func(f *result.Figures, span result.Span, overall bool) {
				if !overall && l.cuts[segment] == span.From {
					f.BotsAtStart += s.botsAtStart
				}
				switch within := l.within(segment, span) && (!inLobby || !overall); {
				case within && leftOut:
					f.LeftOut = cmp.Or(f.LeftOut, &result.Figures{Metrics: result.Metrics{}})
					f.LeftOut.BotMicroseconds += s.botMicros
					l.addTo(f.LeftOut, s, func(r route) bool { return !r.kept })
					l.addTo(f, s, func(r route) bool { return r.kept })
				case within:
					f.BotMicroseconds += s.botMicros
					l.addTo(f, s, everything)
				case overall:
					l.addTo(f, s, func(r route) bool { return r.wholeRun })
				}
			})
		}
	}
	for i, s := range c.targets {
		if s != nil {
			f := r.Targets[l.targetNames()[i]]
			f.BotMicroseconds += s.botMicros
			l.addTo(f, s, everything)
		}
	}
}

// eachCover visits the sets of figures that a group is part of, with their spans.
func (l *Layout) eachCover(r *result.Result, group int, visit func(f *result.Figures, span result.Span, overall bool)) {
	both := func(all *result.Figures, groups map[string]*result.Figures, span result.Span, overall bool) {
		visit(all, span, overall)
		if group < len(l.spec.Groups) {
			visit(groups[l.spec.Groups[group]], span, overall)
		}
	}
	both(&r.Figures, r.Groups, l.measuredSpan(), true)
	for _, span := range l.spec.Phases {
		phase := r.Phases[span.Name]
		both(&phase.Figures, phase.Groups, span, false)
	}
}

// addTo adds the chosen samples of s to f.
func (l *Layout) addTo(f *result.Figures, s *accumulator, chosen filter) {
	for slot := range l.distributions {
		if measured, h := &l.distributions[slot], s.histograms[slot]; h != nil && chosen(l.routes[measured.ID]) {
			m := f.Metrics.Ensure(&measured.Definition)
			m.Count += h.Count
			m.Samples.Add(h)
		}
	}
	for slot := range l.counters {
		if measured, n := &l.counters[slot], s.counts[slot]; n != 0 && chosen(l.routes[measured.ID]) {
			f.Metrics.Ensure(&measured.Definition).Count += n
		}
	}
	for id, m := range s.rare {
		if chosen(l.routes[id]) {
			f.Metrics.Ensure(m.Definition).Add(m)
		}
	}
}

// botsHeld is how many bots are held before all but the worst are dropped.
const botsHeld = 160

// gatherBot adds what is known only of a whole bot: its rate of corrections,
// and its place among the worst. Its figures are from within covered.
func (l *Layout) gatherBot(r *result.Result, bot Recorder, covered result.Span) {
	bot.stays = slices.Clone(bot.stays)
	bot.endStay()
	r.WorstBots = append(r.WorstBots, l.describeBot(&bot))
	if len(r.WorstBots) > botsHeld {
		r.WorstBots = result.WorstBots(r.WorstBots)
	}
	unmeasured := r.Run.Lacks(result.Figure{Metric: result.NameOf(metric.Corrections), Group: l.spec.Groups[bot.group]}) != ""
	if !l.routes[metric.CorrectionRate].distribution || unmeasured {
		return
	}
	observe := func(f *result.Figures, span result.Span, sum botSegment, p aggregate.Precision) {
		// One correction in a bot's only tenth of a second is not ten a second.
		enough := min(time.Second, (min(span.Until, covered.Until)-max(span.From, covered.From))/2)
		if sum.micros > 0 && sum.micros >= enough.Microseconds() {
			m := f.Metrics[result.NameOf(metric.CorrectionRate)]
			steps, clamped := aggregate.ToSteps(sum.rate(), false)
			m.Count++
			m.Samples.Precision = p
			m.Samples.Record(steps, clamped)
		}
	}
	l.eachCover(r, int(bot.group), func(f *result.Figures, span result.Span, _ bool) { observe(f, span, bot.sumOver(span), l.precision) })
	for _, s := range bot.stays {
		if s.target >= 0 {
			observe(r.Targets[l.targetNames()[s.target]], l.measuredSpan(), s.botSegment, aggregate.Coarse)
		}
	}
}
