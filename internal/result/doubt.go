package result

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// Doubt tells why a figure may be better than the truth, and the remedy. It is
// "" for one that a rule, a ranking or a comparison may rest on.
func (r *Result) Doubt(f Figure) string {
	m := r.Metrics[f.Metric]
	if m == nil {
		return ""
	}
	return cmp.Or(r.Run.Silence(f), r.doubtSpread(f), r.doubtLosses(f), r.doubtPlace(f), r.doubtCause(f, m), r.doubtClock(f, m), r.doubtGrowth(f))
}

// doubtGrowth finds a gauge that has readings, but no two that can be compared.
func (r *Result) doubtGrowth(f Figure) string {
	if f.Stat != Growth || r.countOf(f) < 2 {
		return ""
	}
	f.Window = ""
	if _, fitted := r.Lookup(f); fitted {
		return ""
	}
	return "the number of players never stayed the same for long enough to tell a leak from their joins: lengthen duration, or let the bots join sooner"
}

// doubtSpread finds a figure per bot that is spread over bots for which nothing reported it.
func (r *Result) doubtSpread(f Figure) string {
	if f.Group != "" || f.Stat != Rate && SourceOf(f.Metric) == f.Metric {
		return ""
	}
	for _, f.Group = range r.Run.Groups {
		if name := r.Run.Lacks(f); name != "" && r.Groups[f.Group].BotMicroseconds > 0 {
			return fmt.Sprintf("nothing reported %s, whose bots thin the rate out: select a group that has it", name)
		}
	}
	return ""
}

// doubtLosses finds samples that never reached the figure, or its base.
func (r *Result) doubtLosses(f Figure) string {
	names := []string{f.Metric, SourceOf(f.Metric)}
	if f.Stat == Ratio {
		names = append(names, r.Metrics[f.Metric].Base)
	}
	for _, name := range names {
		if why := r.Run.Incomplete[name]; why != "" {
			return why
		}
		// Those of the warm-up are no loss.
		rejected := r.countOf(Figure{Metric: SamplesRejected, Phase: f.Phase})
		if rejected > 0 && slices.Contains(r.Run.Rejected, name) && !r.allowsRejections() {
			return fmt.Sprintf("samples of %s were rejected (%s.count is %s): mend the line that the notes quote, or allow a few with a rule such as %[2]s.count < 10",
				name, SamplesRejected, units.Number(float64(rejected)))
		}
	}
	return ""
}

// allowsRejections reports whether a rule says how many samples may be rejected.
func (r *Result) allowsRejections() bool {
	return slices.ContainsFunc(r.Thresholds, func(t Threshold) bool { return strings.HasPrefix(t.Figure, SamplesRejected+".") })
}

// countOf gives the count of a figure's selection, whatever its window.
func (r *Result) countOf(f Figure) int64 {
	f.Window, f.Stat = "", Count
	count, _ := r.Lookup(f)
	return int64(count)
}

// doubtPlace finds samples that are in no group, or at no target, and so may be the selected one's.
func (r *Result) doubtPlace(f Figure) string {
	if f.Group == "" && f.Target == "" || CountsBots(f.Metric) {
		return ""
	}
	all := Figure{Metric: f.Metric, Phase: f.Phase, Cause: f.Cause}
	place := all
	kind, among, selector := "group", r.Groups, &place.Group
	if f.Target != "" {
		kind, among, selector = "target", r.Targets, &place.Target
	}
	unplaced := r.countOf(all)
	for *selector = range among {
		unplaced -= r.countOf(place)
	}
	if unplaced <= 0 {
		return ""
	}
	return fmt.Sprintf(`%s of the samples of %s belong to no %s: give each its "bot" or "peer", or leave out %[3]s=`, units.Number(float64(unplaced)), f.Metric, kind)
}

// doubtCause finds samples that the selected cause was probably meant to take.
func (r *Result) doubtCause(f Figure, m *Metric) string {
	if f.Cause == "" || !m.OpenCauses {
		return ""
	}
	occurred, label := slices.Concat(m.CausesByCount(), m.PartsByCount()), cmp.Or(m.Label, "cause")
	for _, cause := range occurred {
		if cause != f.Cause && units.Fold(cause) == units.Fold(f.Cause) {
			return fmt.Sprintf("%s has samples with the %s %s, which %s does not select: spell the two alike", f.Metric, label, units.Quote(cause), units.Quote(f.Cause))
		}
	}
	if m.Count > 0 && len(occurred) == 0 {
		return fmt.Sprintf("no sample of %s has a %s: give each one, or leave out %[2]s=", f.Metric, label)
	}
	return ""
}

// aboutZero is, for each unit of time, the most that work takes on the virtual
// clock, where only reading the clock moves it. A pattern's own metric has no unit.
var aboutZero = map[metric.Unit]float64{"": 0.001, "s": 0, metric.Milliseconds: 0.25, "us": 250, "µs": 250, "ns": 250_000}

var namesTime = regexp.MustCompile(`(time|duration|_ms)$`)

// doubtClock finds a time that the game measured of its own work, on a clock that stood still for it.
func (r *Result) doubtClock(f Figure, m *Metric) string {
	limit, isTime := aboutZero[m.Unit]
	switch {
	case r.Run.Clock != clock.Virtual || !r.Run.OwnClock || IsStandard(f.Metric):
		return ""
	case !isTime || m.Unit == "" && !namesTime.MatchString(f.Metric) || f.Stat == Count:
		return ""
	}
	f.Window, f.Stat = "", Max
	if longest, ok := r.Lookup(f); !ok || math.Abs(longest) > limit {
		return ""
	}
	return fmt.Sprintf("every sample of %s is about 0, since work takes no time on the virtual clock: use --clock real", f.Metric)
}
