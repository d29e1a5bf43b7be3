package result

import (
	"maps"
	"slices"
)

// A Recording is what the flight recorder kept of one bot. It holds no payloads.
type Recording struct {
	// Interval is what Totals and Causes cover: from the end of the bot's warm-up to that of the run.
	Interval
	// Worst is its worst moment, or 0 if nothing went wrong.
	Worst Seconds `json:"worst,omitempty"`
	// The tape has all that happened in the spans of Full, and every correction in those of Listed.
	Full   []Interval `json:"full"`
	Listed []Interval `json:"listed"`
	// Totals is by the kind of event, and Causes is of the corrections.
	Totals map[string]int64 `json:"totals"`
	Causes map[string]int64 `json:"causes"`
	// LinkEvents are those of the bot's own network.
	LinkEvents []Span `json:"link_events,omitempty"`
	// Words are the causes and reasons that the tape has by number.
	Words []string `json:"words"`
	Tape  []byte   `json:"tape"`
}

// IsSound reports whether its times and counts could be those of a run that was over by end.
func (r *Recording) IsSound(end Seconds) bool {
	times := slices.Concat([]Interval{r.Interval}, r.Full, r.Listed)
	counts := slices.AppendSeq(slices.Collect(maps.Values(r.Totals)), maps.Values(r.Causes))
	turns := func(i Interval) bool { return i.From < 0 || i.From > i.Until }
	return r.Until <= end && !slices.ContainsFunc(times, turns) && len(r.Totals) > 0 && slices.Min(counts) >= 0
}

// An Interval is a stretch of the run, from From up to but not including Until.
type Interval struct {
	From  Seconds `json:"from"`
	Until Seconds `json:"until"`
}

// Overlaps gives the parts of other intervals that lie in this one.
func (i Interval) Overlaps(others []Interval) []Interval {
	parts := []Interval{}
	for _, other := range others {
		if part := (Interval{From: max(i.From, other.From), Until: min(i.Until, other.Until)}); part.From < part.Until {
			parts = append(parts, part)
		}
	}
	return parts
}
