// Package record takes a run's samples, and sums them up into its result.
//
// A Layout says what is measured. Each worker records into a Collector of its
// own, without locks or allocations, and the Layout sums them at the end.
package record

import (
	"iter"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/aggregate"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// A Spec says what a run will measure, and how its figures are split.
type Spec struct {
	// Metrics is what the driver and the tester record. A counter whose base
	// is not in it has no ratio. With corrections comes correction_rate.
	Metrics metric.Set
	// Virtual leaves out the real-clock metrics and asks for a digest.
	Virtual bool
	Groups  []string
	Phases  []result.Span
	Targets []string
	// FindsTargets says that further ones may be named while the run lasts.
	FindsTargets bool
	// Steps names those of the setup.
	Steps  []string
	Warmup time.Duration
	// Duration is 0 for a run that lasts until it is stopped.
	Duration time.Duration
	// Tick gives a meaning to "4 ticks" in a rule.
	Tick time.Duration
	// Rules are judged at the end. A Layout without them reads them.
	Rules []rule.Rule
	// Spare leaves room for the metrics that Extend adds.
	Spare int
	// AbortOnFail follows the rules as the run goes, for Doomed.
	AbortOnFail bool
}

// A Layout is a checked Spec. It reads rules before the run, makes the run's
// collectors, and turns them into its Result. It is safe for concurrent use.
type Layout struct {
	*rule.Vocabulary
	spec Spec
	// routes is indexed by metric.ID.
	routes []route
	// distributions, counters and gauges are indexed by route.slot.
	distributions, counters, gauges []Measured
	// histogramSlots and counterSlots are an accumulator's, with the spare ones.
	histogramSlots, counterSlots int
	// perBot lists the metrics that rank bots. The first place is empty.
	perBot []Measured
	// cuts holds the starts of the segments, and then the end of the last. No
	// segment straddles the warm-up's end or the edge of a phase, so a sample
	// is written to one segment and each span is a sum of segments.
	cuts []time.Duration
	// precision is that of the distributions whose samples are not whole.
	precision aggregate.Precision

	tracks []*track

	mu sync.Mutex
	// published is indexed by Collector.index.
	published []Progress
	targets   targetList
}

// Measured is a metric of this run, with the ID that it is recorded under.
type Measured struct {
	ID metric.ID
	metric.Definition
}

// A route tells a recorder where the samples of one metric go.
type route struct {
	// None is set for a metric that the run does not measure.
	distribution, counter, gauge bool
	whole                        bool
	// wholeRun marks what counts in the warm-up and in the drain too.
	wholeRun bool
	// split marks a distribution that has causes.
	split bool
	// tracked marks what some track follows.
	tracked bool
	// perTarget marks what is kept for each target.
	perTarget bool
	// precision is that of the figures, and timeline that of their points.
	precision, timeline aggregate.Precision
	// perBot is the metric's place among a bot's own figures, or 0.
	perBot uint8
	slot   uint16
}

// maxFineAccumulators is the most groups times segments that keep three digits. It
// holds memory and the result's size down when there are very many.
const maxFineAccumulators = 64

// A distribution has percentiles in the timeline and is kept for each target,
// but for these, which would add more to a result's size than to its use.
var (
	notInTimeline = []metric.ID{
		metric.CorrectionRate, metric.CorrectionDistance, metric.ReplayDepth, metric.InputLatency, metric.JoinTime, metric.Dilation,
		metric.BufferTarget, metric.InputLead, metric.Rewind, metric.InputWindow, metric.InputSize, metric.SnapshotSize, metric.PluginCall,
	}
	notPerTarget = []metric.ID{
		metric.SetupTime, metric.CorrectionDistance, metric.ReplayDepth, metric.Dilation, metric.BufferTarget, metric.InputLead, metric.Rewind,
		metric.InputWindow, metric.InputSize, metric.SnapshotSize, metric.BotLateness, metric.PluginCall,
	}
)

// NewLayout checks spec. Its errors are faults of a driver's metrics.
func NewLayout(spec Spec) (*Layout, error) {
	measured, err := resolve(spec.Metrics, spec.Virtual)
	if err != nil {
		return nil, err
	}
	l := &Layout{spec: spec, cuts: cutsOf(spec), targets: newTargetList(spec), precision: aggregate.Fine, perBot: make([]Measured, 1)}
	if len(spec.Groups)*(len(l.cuts)-1) > maxFineAccumulators {
		l.precision = aggregate.Coarse
	}
	l.routes = make([]route, int(metric.Custom(len(spec.Metrics.Custom)+spec.Spare)))
	for _, m := range measured {
		if m.ID == metric.SetupTime {
			m.Causes, m.OpenCauses = spec.Steps, false
		}
		for _, rule := range spec.Rules {
			// A cause that is known beforehand is never folded into the others.
			if f := rule.Figure; f.Metric == m.Name && f.Cause != "" && !slices.Contains(m.Causes, f.Cause) {
				m.Causes = append(slices.Clip(m.Causes), f.Cause)
			}
		}
		l.routes[m.ID] = l.place(m)
	}
	l.histogramSlots, l.counterSlots = len(l.distributions)+spec.Spare, len(l.counters)+spec.Spare
	outline := l.outline(result.RunInfo{})
	l.Vocabulary = rule.For(outline)
	if spec.FindsTargets {
		l.AnyTarget = l.blankTarget()
	}
	l.addTracks(l.spec.Rules)
	if spec.AbortOnFail {
		l.addTracks(l.Implied(spec.Rules))
	}
	outline.Windows = l.windows()
	return l, nil
}

// Extend adds custom metrics that were not known at first, and returns the ID
// of the first. It reads the rules anew, and they replace the Spec's. No
// collector may be in use meanwhile.
func (l *Layout) Extend(custom []metric.Definition, rules []rule.Rule) (first metric.ID, err error) {
	first = metric.Custom(len(l.spec.Metrics.Custom))
	for i, d := range custom {
		id := first + metric.ID(i)
		l.routes[id] = l.place(Measured{id, d})
	}
	l.Vocabulary, l.spec.Rules = rule.For(l.outline(result.RunInfo{})), nil
	for _, r := range rules {
		if r, err = l.ParseRule(r.Text); err != nil {
			return 0, err
		}
		l.spec.Rules = append(l.spec.Rules, r)
		if slices.ContainsFunc(custom, func(d metric.Definition) bool { return d.Name == r.Figure.Metric }) {
			l.addTracks([]rule.Rule{r})
		}
	}
	return first, nil
}

// place gives m the next slot of its kind.
func (l *Layout) place(m Measured) route {
	r := route{whole: m.Whole, wholeRun: result.CoversWholeRun(m.Name), perTarget: !slices.Contains(notPerTarget, m.ID)}
	if m.Roles.RanksBots {
		r.perBot, l.perBot = uint8(len(l.perBot)), append(l.perBot, m)
	}
	list := &l.distributions
	switch m.Kind {
	case metric.Counter:
		r.counter, list = true, &l.counters
	case metric.Gauge:
		r.gauge, list = true, &l.gauges
	default:
		r.distribution, r.split = true, len(m.Causes) > 0 || m.OpenCauses
		if r.precision = l.precision; m.Whole {
			r.precision = aggregate.Fine
		}
		if !slices.Contains(notInTimeline, m.ID) {
			r.timeline = aggregate.Coarse
		}
	}
	r.slot, *list = uint16(len(*list)), append(*list, m)
	return r
}

// Definitions gives what the run measures: distributions, counters, then gauges.
// They are the layout's own, so that a result's many sets of figures share them.
func (l *Layout) Definitions() iter.Seq[*Measured] {
	return func(yield func(*Measured) bool) {
		for _, list := range [][]Measured{l.distributions, l.counters, l.gauges} {
			for i := range list {
				if !yield(&list[i]) {
					return
				}
			}
		}
	}
}

// forever ends a run of unknown length.
const forever time.Duration = math.MaxInt64

func (s Spec) end() time.Duration {
	if s.Duration == 0 {
		return forever
	}
	return s.Duration
}

func cutsOf(spec Spec) []time.Duration {
	cuts := []time.Duration{0, spec.Warmup, spec.end()}
	for _, phase := range spec.Phases {
		cuts = append(cuts, phase.From, phase.Until)
	}
	for i, cut := range cuts {
		cuts[i] = min(max(cut, 0), spec.end())
	}
	slices.Sort(cuts)
	return slices.Compact(cuts)
}

// segmentAt returns the segment that holds at, which must be within the run.
func (l *Layout) segmentAt(at time.Duration) int {
	i, exact := slices.BinarySearch(l.cuts, at)
	if !exact {
		i--
	}
	return i
}

// within reports whether the segment is part of the span.
func (l *Layout) within(segment int, span result.Span) bool {
	return span.From <= l.cuts[segment] && l.cuts[segment] < span.Until
}

// measuredSpan is what the overall figures cover.
func (l *Layout) measuredSpan() result.Span {
	return result.Span{From: l.spec.Warmup, Until: l.spec.end()}
}
