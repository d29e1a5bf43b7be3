package result

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
)

// An Outcome is what a run knows of itself, beside its samples.
type Outcome struct {
	Version string
	Profile json.RawMessage
	Run     RunInfo
	// Elapsed is how far the run's clock got. It matters only if the run is
	// Partial or of unknown length.
	Elapsed time.Duration
	Partial bool
	Rules   []Rule
	Shard   *Shard
	Events  []Span
	Ticks   *TickProfile

	Warnings, Notes []string
	Cost            Cost
}

// Result sums the collectors, whose workers must have stopped, and judges the
// run. The collectors cannot be used afterwards.
func (l *Layout) Result(o Outcome, collectors ...*Collector) *Result {
	elapsed := l.spec.Duration
	if o.Partial || elapsed == 0 {
		elapsed = min(max(o.Elapsed, 0), l.spec.end())
	}
	r := &Result{
		Format: Format, Version: o.Version, Partial: o.Partial, Profile: o.Profile, Run: l.describe(o.Run, elapsed),
		Warnings: slices.Clone(o.Warnings), Notes: slices.Clone(o.Notes), Events: boundEvents(o.Events),
		Ticks: o.Ticks, Cost: o.Cost,
		Figures: l.blank(everything), Groups: l.blankGroups(), Phases: map[string]*Phase{}, Targets: map[string]*Figures{},
	}
	if len(r.Profile) == 0 {
		r.Profile = json.RawMessage("{}")
	}
	if l.precision == coarse {
		r.Notes = append(r.Notes, "with so many groups and phases, percentiles are kept to within 1% rather than 0.1%")
	}
	for _, span := range l.spec.Phases {
		r.Phases[span.Name] = &Phase{Seconds(span.From), Seconds(span.Until), l.blank(everything), l.blankGroups()}
	}
	for _, target := range l.spec.Targets {
		r.Targets[target] = new(l.blank(func(r route) bool { return r.perTarget }))
	}
	for _, c := range collectors {
		c.shared.credit(elapsed)
		for _, bot := range c.bots {
			bot.credit(elapsed)
			l.gatherBot(r, bot, elapsed)
		}
		l.gatherSheets(r, c)
	}
	r.Timeline = l.gatherTimeline(collectors, elapsed)
	if o.Shard != nil {
		r.Shard = &Shard{Index: o.Shard.Index, Count: o.Shard.Count}
		for _, rule := range o.Rules {
			r.Shard.Rules = append(r.Shard.Rules, rule.Text)
		}
	}
	r.conclude(o.Rules)
	return r
}

func (l *Layout) describe(run RunInfo, elapsed time.Duration) RunInfo {
	run.Clock = Real
	if l.spec.Virtual {
		run.Clock = Virtual
	}
	run.Tick, run.Groups = Seconds(l.spec.Tick), l.spec.Groups
	run.Warmup, run.Duration, run.Elapsed = Seconds(l.spec.Warmup), Seconds(l.spec.Duration), Seconds(elapsed)
	return run
}

// conclude derives all that follows from the samples.
func (r *Result) conclude(rules []Rule) {
	r.eachFigures(func(_ Figure, f *Figures) {
		for _, m := range f.Metrics {
			m.samples.settle()
		}
	})
	r.derive()
	for i := range r.Timeline {
		point := &r.Timeline[i]
		length := time.Duration(point.At).Microseconds() - time.Duration(r.PointStart(i)).Microseconds()
		point.Bots = float64(point.BotMicroseconds) / float64(max(length, 1)) / float64(r.Runs())
	}
	r.Digest = r.digest()
	r.WorstBots = worstBots(r.WorstBots)
	r.WorstTargets = r.worstTargets()
	r.Bends = r.bends()
	r.warn()
	r.judge(rules)
}

// A filter chooses metrics.
type filter func(route) bool

func everything(route) bool { return true }

// blank returns the chosen metrics with no samples, and each known cause at 0.
func (l *Layout) blank(chosen filter) Figures {
	f := Figures{Metrics: Metrics{}}
	for _, measured := range l.Definitions() {
		if !chosen(l.routes[measured.ID]) {
			continue
		}
		m := f.Metrics.ensure(l.metrics[measured.Name])
		if len(measured.Causes) > 0 {
			m.Causes = map[string]int64{}
		}
		for _, cause := range measured.Causes {
			m.Causes[cause] = 0
		}
	}
	return f
}

func (l *Layout) blankGroups() map[string]*Figures {
	groups := map[string]*Figures{}
	for _, group := range l.spec.Groups {
		groups[group] = new(l.blank(everything))
	}
	return groups
}

// gatherSheets adds each of c's sheets to every set of figures that covers it.
func (l *Layout) gatherSheets(r *Result, c *Collector) {
	for group, sheets := range c.groups {
		for segment, s := range sheets {
			if s == nil {
				continue
			}
			l.eachCover(r, group, func(f *Figures, span Span, overall bool) {
				if l.within(segment, span) {
					f.BotMicroseconds += s.botMicros
					l.pour(f, s, everything)
				} else if overall {
					l.pour(f, s, func(r route) bool { return r.wholeRun })
				}
			})
		}
	}
	for i, s := range c.targets {
		if s != nil {
			f := r.Targets[l.spec.Targets[i]]
			f.BotMicroseconds += s.botMicros
			l.pour(f, s, everything)
		}
	}
}

// eachCover visits the sets of figures that a group is part of, with their spans.
func (l *Layout) eachCover(r *Result, group int, visit func(f *Figures, span Span, overall bool)) {
	both := func(all *Figures, groups map[string]*Figures, span Span, overall bool) {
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

// pour adds the chosen samples of s to f.
func (l *Layout) pour(f *Figures, s *sheet, chosen filter) {
	for slot, h := range s.histograms {
		if measured := &l.distributions[slot]; h != nil && chosen(l.routes[measured.ID]) {
			m := f.Metrics.ensure(l.metrics[measured.Name])
			m.Count += h.count
			m.samples.add(h)
		}
	}
	for slot, n := range s.counts {
		if measured := &l.counters[slot]; n != 0 && chosen(l.routes[measured.ID]) {
			m := f.Metrics.ensure(l.metrics[measured.Name])
			m.Count += n
			if s.causes != nil {
				m.Causes = addCauses(m.Causes, s.causes[slot].byName())
			}
		}
	}
}

// gatherBot adds what is known only of a whole bot: its rate of corrections,
// and its place among the worst.
func (l *Layout) gatherBot(r *Result, bot *Recorder, elapsed time.Duration) {
	if r.WorstBots = append(r.WorstBots, l.describeBot(bot)); len(r.WorstBots) > 16*maxWorst {
		r.WorstBots = worstBots(r.WorstBots)
	}
	if !l.routes[metric.CorrectionRate].distribution {
		return
	}
	observe := func(f *Figures, span Span, p precision) {
		sum := bot.sumOver(span)
		// One correction in a bot's only tenth of a second is not ten a second.
		enough := min(time.Second, (min(span.Until, elapsed)-span.From)/2)
		if sum.micros > 0 && sum.micros >= enough.Microseconds() {
			m := f.Metrics[nameOf(metric.CorrectionRate)]
			steps, clamped := toSteps(sum.rate(), false)
			m.Count++
			m.samples.precision = p
			m.samples.record(steps, clamped)
		}
	}
	l.eachCover(r, int(bot.group), func(f *Figures, span Span, _ bool) { observe(f, span, l.precision) })
	if bot.target != nil {
		observe(r.Targets[l.spec.Targets[bot.targetIndex]], l.measuredSpan(), coarse)
	}
}

// maxEvents bounds the spans of link events, which may repeat for days.
const maxEvents = 1000

// boundEvents sorts events, and joins neighbours of one name across ever wider
// gaps until few enough are left.
func boundEvents(events []Span) []Span {
	events = slices.Clone(events)
	slices.SortFunc(events, func(a, b Span) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Until, b.Until), cmp.Compare(a.Name, b.Name))
	})
	events = slices.Compact(events)
	for gap := time.Millisecond; len(events) > maxEvents && gap > 0; gap *= 2 {
		joined, last := events[:0], map[string]int{}
		for _, event := range events {
			if i, ok := last[event.Name]; ok && event.From-joined[i].Until <= gap {
				joined[i].Until = max(joined[i].Until, event.Until)
				continue
			}
			last[event.Name] = len(joined)
			joined = append(joined, event)
		}
		events = joined
	}
	return events
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
