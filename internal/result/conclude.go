package result

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// A Judge gives a result its verdict by these rules, as rule.Judge does.
type Judge func(r *Result, rules []string) error

// Conclude derives all that follows from the samples, and has the result judged.
func (r *Result) Conclude(rules []string, judge Judge) error {
	r.eachFigures(func(_ Figure, f *Figures) {
		for _, m := range f.Metrics {
			m.Samples.Flush()
		}
	})
	r.derive()
	for i := range r.Timeline {
		point := &r.Timeline[i]
		length := time.Duration(point.At).Microseconds() - time.Duration(r.PointStart(i)).Microseconds()
		point.Bots = float64(point.BotMicroseconds) / float64(max(length, 1)) / float64(r.Runs())
	}
	r.Events = boundEvents(r.Events)
	r.mergeBlame()
	r.Notes = slices.Concat(r.blameNotes(), r.Notes)
	r.findWorstSpans()
	r.Digest = r.digest()
	r.WorstBots = WorstBots(r.WorstBots)
	r.WorstTargets = r.worstTargets()
	r.Bends = r.bends()
	r.Estimate.Conclude()
	r.warn()
	return judge(r, rules)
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
