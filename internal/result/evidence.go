package result

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/driver/metric"
)

// SamplesRejected names the counter of the samples that a program gave and that could not be used.
const SamplesRejected = "samples_rejected"

// Evidence is what a driver knows of its samples that their figures do not show.
type Evidence struct {
	// Unmeasured names the metrics that nothing reported, in any shard or seed,
	// or nothing InGroup. Their counts of 0 mean nothing.
	Unmeasured []string `json:"unmeasured,omitempty"`
	// Unmatched names those of them for which a pattern saw every line. Their 0
	// is real if the pattern is sound, as a match in another run shows.
	Unmatched []string `json:"unmatched,omitempty"`
	// Rejected names the metrics that had samples among SamplesRejected.
	Rejected []string `json:"rejected,omitempty"`
	// Incomplete tells, by metric, why else samples are missing, and the remedy.
	Incomplete map[string]string `json:"incomplete,omitempty"`
	// OwnClock says that the game times things by the system's clock, which stands still for work on the virtual one.
	OwnClock bool `json:"own_clock,omitempty"`
}

// InGroup names a metric of one group.
func InGroup(metric, group string) string { return metric + "{group=" + group + "}" }

// SourceOf names the metric from whose samples this one's figures come.
func SourceOf(name string) string {
	if name == NameOf(metric.CorrectionRate) {
		return NameOf(metric.Corrections)
	}
	return name
}

// Lacks gives the name in Unmeasured that makes a figure mean nothing, or "".
func (e *Evidence) Lacks(f Figure) string {
	source := SourceOf(f.Metric)
	for _, name := range e.Unmeasured {
		if name == source || name == InGroup(source, f.Group) {
			return name
		}
	}
	return ""
}

// Join returns the evidence of two runs together. What either measured is
// measured, and what either lost is lost.
func (e *Evidence) Join(other *Evidence) Evidence {
	lacks := func(in *Evidence, name string) bool {
		return slices.Contains(in.Unmeasured, name) || slices.Contains(in.Unmeasured, metricIn(name))
	}
	both := Evidence{Rejected: union(e.Rejected, other.Rejected), Incomplete: map[string]string{}, OwnClock: e.OwnClock || other.OwnClock}
	for _, name := range union(e.Unmeasured, other.Unmeasured) {
		if !lacks(e, name) || !lacks(other, name) {
			continue
		}
		both.Unmeasured = append(both.Unmeasured, name)
		if slices.Contains(e.Unmatched, name) || slices.Contains(other.Unmatched, name) {
			both.Unmatched = append(both.Unmatched, name)
		}
	}
	maps.Copy(both.Incomplete, other.Incomplete)
	maps.Copy(both.Incomplete, e.Incomplete)
	return both
}

// metricIn undoes InGroup.
func metricIn(name string) string {
	name, _, _ = strings.Cut(name, "{")
	return name
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// Silence tells why a figure that the run Lacks means nothing, and the remedy. For any other it is "".
func (e *Evidence) Silence(f Figure) string {
	switch name := e.Lacks(f); {
	case name == "":
		return ""
	case slices.Contains(e.Unmatched, name):
		return fmt.Sprintf("no line matched a pattern for %s: try it on a saved log with `loadbot check --log FILE`, "+
			"and name a file that has such lines in options.log or options.server_log; if a healthy run has none, add to options: may_be_zero: [%s]", name, metricIn(name))
	default:
		return fmt.Sprintf("nothing reported %s: have the game report it; if it is a counter that stays at 0, report the value 0 once", name)
	}
}
