// Package record takes a run's samples, and sums them up into its result.
//
// A Layout says what is measured. Each worker records into a Collector of its
// own, without locks or allocations, and the Layout sums them at the end.
package record

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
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
	Warmup  time.Duration
	// Duration is 0 for a run that lasts until it is stopped.
	Duration time.Duration
	// Tick gives a meaning to "4 ticks" in a rule.
	Tick time.Duration
	// Rules are judged at the end. A Layout without them reads them.
	Rules []rule.Rule
}

// A Layout is a checked Spec. It reads rules before the run, makes the run's
// collectors, and turns them into its Result. It is safe for concurrent use.
type Layout struct {
	*rule.Vocabulary
	spec Spec
	// routes is indexed by metric.ID.
	routes []route
	// distributions and counters are indexed by route.slot.
	distributions, counters []Measured
	// cuts holds the starts of the segments, and then the end of the last. No
	// segment straddles the warm-up's end or the edge of a phase, so a sample
	// is written to one segment and each span is a sum of segments.
	cuts []time.Duration
	// precision is that of the distributions whose samples are not whole.
	precision aggregate.Precision

	mu sync.Mutex
	// published is indexed by Collector.index.
	published []Progress
}

// Measured is a metric of this run, with the ID that it is recorded under.
type Measured struct {
	ID metric.ID
	metric.Definition
}

// A route tells a recorder where the samples of one metric go.
type route struct {
	// Neither is set for a metric that the run does not measure.
	distribution, counter bool
	whole                 bool
	// wholeRun marks joining and leaving, which count in the warm-up and in
	// the drain too: a bot that failed must never go unseen.
	wholeRun bool
	// perTarget marks what is kept for each target.
	perTarget bool
	// timeline is the precision in the timeline.
	timeline aggregate.Precision
	// blame is the figure of a bot's own that the metric feeds.
	blame blame
	slot  uint16
}

// maxFineAccumulators is the most groups times segments that keep three digits. It
// holds memory and the result's size down when there are very many.
const maxFineAccumulators = 64

var (
	// charted distributions have percentiles in the timeline.
	charted = []metric.ID{
		metric.InputQueueDelay, metric.InputQueueDepth, metric.RTT, metric.SnapshotGap,
		metric.TickTime, metric.TickLateness, metric.BotLateness,
	}
	// headline distributions are kept for each target, as all counters are.
	headline = []metric.ID{
		metric.InputQueueDelay, metric.InputQueueDepth, metric.CorrectionRate, metric.InputLatency, metric.RTT,
		metric.SnapshotGap, metric.JoinTime, metric.TickTime, metric.TickLateness,
	}
	standard = metric.Standard()
)

func coversWholeRun(name string) bool {
	return result.CountsBots(name) || name == result.NameOf(metric.JoinTime)
}

// NewLayout checks spec. Its errors are faults of a driver's metrics.
func NewLayout(spec Spec) (*Layout, error) {
	measured, err := resolve(spec.Metrics, spec.Virtual)
	if err != nil {
		return nil, err
	}
	l := &Layout{spec: spec, cuts: cutsOf(spec), precision: aggregate.Fine}
	if len(spec.Groups)*(len(l.cuts)-1) > maxFineAccumulators {
		l.precision = aggregate.Coarse
	}
	l.routes = make([]route, int(metric.Custom(len(spec.Metrics.Custom))))
	for _, m := range measured {
		l.routes[m.ID] = l.place(m)
	}
	l.Vocabulary = rule.For(l.blankResult(result.RunInfo{}))
	return l, nil
}

// place gives m the next slot of its kind.
func (l *Layout) place(m Measured) route {
	r := route{whole: m.Whole, wholeRun: coversWholeRun(m.Name), blame: blames[m.ID]}
	if m.Kind == metric.Counter {
		r.counter, r.perTarget, r.slot = true, true, uint16(len(l.counters))
		l.counters = append(l.counters, m)
		return r
	}
	custom := m.ID >= metric.Custom(0)
	r.distribution, r.slot = true, uint16(len(l.distributions))
	r.perTarget = custom || slices.Contains(headline, m.ID)
	if custom || slices.Contains(charted, m.ID) {
		r.timeline = aggregate.Coarse
	}
	l.distributions = append(l.distributions, m)
	return r
}

// Definitions lists what the run measures: distributions, then counters.
func (l *Layout) Definitions() []Measured { return slices.Concat(l.distributions, l.counters) }

// maxCustomMetrics bounds what a driver may add to every group, phase and point.
const maxCustomMetrics = 256

// resolve lists the metrics of set in the order of their IDs.
func resolve(set metric.Set, virtual bool) ([]Measured, error) {
	if err := checkCustom(set.Custom); err != nil {
		return nil, err
	}
	ids := slices.DeleteFunc(slices.Clone(set.Standard), func(id metric.ID) bool { return id == metric.CorrectionRate })
	if slices.Contains(ids, metric.Corrections) {
		ids = append(ids, metric.CorrectionRate)
	}
	slices.Sort(ids)
	var all []Measured
	for _, id := range slices.Compact(ids) {
		if int(id) >= len(standard) {
			return nil, fmt.Errorf("the driver lists %d as a standard metric, and there is none with that ID", id)
		}
		all = append(all, Measured{id, set.Definition(id)})
	}
	for i, d := range set.Custom {
		all = append(all, Measured{metric.Custom(i), d})
	}
	all = slices.DeleteFunc(all, func(m Measured) bool { return virtual && m.RealClock })
	for i := range all {
		if !slices.ContainsFunc(all, func(base Measured) bool { return base.Name == all[i].Base }) {
			all[i].Base = ""
		}
	}
	return all, nil
}

func checkCustom(custom []metric.Definition) error {
	if len(custom) > maxCustomMetrics {
		return fmt.Errorf("the driver adds %d metrics, and the limit is %d", len(custom), maxCustomMetrics)
	}
	all := slices.Concat(standard, custom)
	find := func(name string) int {
		return slices.IndexFunc(all, func(d metric.Definition) bool { return d.Name == name })
	}
	for i, d := range custom {
		problem := ""
		switch base := find(d.Base); {
		case !result.MetricName.MatchString(d.Name):
			problem = "needs a name of lower-case letters, digits and underscores"
		case find(d.Name) != len(standard)+i:
			problem = "has a name that another metric has"
		case d.Kind != metric.Distribution && d.Kind != metric.Counter:
			problem = "must be a distribution or a counter"
		case d.Worse != "" && d.Worse != metric.Higher && d.Worse != metric.Lower:
			problem = "must be worse when higher, when lower, or neither"
		case d.Kind == metric.Distribution && (d.Base != "" || len(d.Causes) > 0 || d.OpenCauses):
			problem = "is a distribution, and only a counter has a base or causes"
		case d.Base != "" && (base < 0 || all[base].Kind != metric.Counter):
			problem = "has the base " + units.Quote(d.Base) + ", which is not a counter"
		default:
			continue
		}
		return fmt.Errorf("the driver's metric %s %s", units.Quote(d.Name), problem)
	}
	return nil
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
