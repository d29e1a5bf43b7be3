// Package record takes a run's samples, and sums them up into its result.
//
// A Layout says what is measured. Each worker records into a Collector of its
// own, without locks or allocations. A Sum takes their samples in batches, at
// the end or as the run goes, and gives the result so far.
package record

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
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
	// Kickoffs makes the warm-up last until the match begins. It holds none, one for the whole run, or one for each target.
	Kickoffs []Kickoff
	// Duration is 0 for a run that lasts until it is stopped.
	Duration time.Duration
	// Tick gives a meaning to "4 ticks" in a rule.
	Tick time.Duration
	// Thresholds are read by the metrics, and judged at the end.
	Thresholds []Threshold
	// AnyKind names the metrics whose kinds are not known yet. Such a layout only checks rules and figures.
	AnyKind []string
	// AbortOnFail follows the rules as the run goes, for Doomed.
	AbortOnFail bool
	// Followed says that results are taken in mid-run. The timeline then begins in seconds, however long the run is to be.
	Followed bool
}

// A Threshold is a rule as it was written, and where, if that is known.
type Threshold struct{ Rule, Place string }

// A Layout is a checked Spec. It reads rules before the run, makes the run's
// collectors, and turns them into its Result. It is safe for concurrent use.
type Layout struct {
	*rule.Vocabulary
	spec  Spec
	rules []rule.Rule
	// routes is indexed by metric.ID.
	routes []route
	// distributions, counters and gauges are indexed by route.slot.
	distributions, counters, gauges []Measured
	// observed marks, by slot, the counters that were given a sample as if they were distributions.
	observed []atomic.Bool
	// perBot lists the metrics that rank bots. The first place is empty.
	perBot []Measured
	// cuts holds the starts of the segments, and then the end of the last. No
	// segment straddles the warm-up's end or the edge of a phase, so a sample
	// is written to one segment and each span is a sum of segments.
	cuts []time.Duration
	// precision is that of the distributions whose samples are not whole.
	precision aggregate.Precision

	tracks   []*track
	tracksMu sync.Mutex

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
	// kept marks what a stall of the tester does not spoil.
	kept bool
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
		metric.InputWindow, metric.InputSize, metric.SnapshotSize, metric.BotLateness, metric.PluginCall, metric.ClientGap, metric.DownlinkGap,
	}
)

// NewLayout checks spec. Its errors are faults of a driver's metrics, or else of the thresholds.
func NewLayout(spec Spec) (*Layout, error) {
	measured, err := resolve(spec.Metrics, spec.Virtual)
	if err != nil {
		return nil, err
	}
	l := &Layout{spec: spec, cuts: cutsOf(spec), targets: newTargetList(spec), precision: aggregate.Fine, perBot: make([]Measured, 1)}
	if len(spec.Groups)*(len(l.cuts)-1) > maxFineAccumulators {
		l.precision = aggregate.Coarse
	}
	l.routes = make([]route, int(metric.Custom(len(spec.Metrics.Custom))))
	for _, m := range measured {
		if m.ID == metric.SetupTime {
			m.Causes, m.OpenCauses = spec.Steps, false
		}
		l.routes[m.ID] = l.place(m)
	}
	l.observed = make([]atomic.Bool, len(l.counters))
	outline := l.outline(result.RunInfo{})
	l.Vocabulary = rule.For(outline)
	l.AnyKind = spec.AnyKind
	if spec.FindsTargets {
		l.AnyTarget = l.blankTarget()
	}
	if err := l.readRules(); err != nil {
		return nil, err
	}
	l.addTracks(l.rules)
	if spec.AbortOnFail {
		l.addTracks(l.Implied(l.rules))
	}
	outline.Windows = l.windows(0, 0, false)
	return l, nil
}

// readRules reads the thresholds. A cause or a target that one names gets
// figures of its own, however many others turn up.
func (l *Layout) readRules() error {
	var errs []error
	for _, threshold := range l.spec.Thresholds {
		r, err := l.ParseRule(threshold.Rule)
		if err != nil && threshold.Place != "" {
			err = fmt.Errorf("%s: %w", threshold.Place, err)
		}
		l.rules, errs = append(l.rules, r), append(errs, err)
		for m := range l.Definitions() {
			if f := r.Figure; f.Metric == m.Name && f.Cause != "" && !slices.Contains(m.Causes, f.Cause) {
				m.Causes = append(slices.Clip(m.Causes), f.Cause)
			}
		}
		if r.Figure.Target != "" {
			l.targets.add(r.Figure.Target)
		}
	}
	l.targets.limit = len(l.targets.names) + maxFoundTargets
	return errors.Join(errs...)
}

// Rules returns the thresholds, as they were read.
func (l *Layout) Rules() []rule.Rule { return l.rules }

// place gives m the next slot of its kind.
func (l *Layout) place(m Measured) route {
	r := route{whole: m.Whole, wholeRun: result.CoversWholeRun(m.Name), kept: result.NeverLeftOut(m.Name), perTarget: !slices.Contains(notPerTarget, m.ID)}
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
		r.precision = l.precision
		if m.Whole {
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

// Segments gives the parts into which the warm-up and the phases cut the run.
func (l *Layout) Segments() iter.Seq[blame.Interval] {
	return func(yield func(blame.Interval) bool) {
		for i := 1; i < len(l.cuts) && yield(blame.Interval{From: l.cuts[i-1], Until: l.cuts[i]}); {
			i++
		}
	}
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
