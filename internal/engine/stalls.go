package engine

import (
	"slices"
	"sort"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
)

// recovery is how long the figures show a stall of the tester, beside the round trip that its late packets still have before them.
const recovery = 200 * time.Millisecond

// noteStall takes a time for which the worker kept a bot waiting for over a tick. What the game
// makes of that is the tester's doing, so the figures leave it out.
func (w *worker) noteStall(s *seat, stall blame.Interval) {
	if last := len(w.stalls) - 1; last >= 0 && stall.From <= w.stalls[last].Until {
		w.stalls[last].Until = max(w.stalls[last].Until, stall.Until)
	} else {
		w.stalls = append(w.stalls, stall)
	}
	stall.Until += recovery + s.path.Watchdog.RoundTrip()
	if w.collector.LeaveOut(stall) {
		w.engine.config.LeaveOut(stall)
	}
}

// stallsSince lists the worker's that lasted until then or later.
func (w *worker) stallsSince(since time.Duration) []blame.Interval {
	first := sort.Search(len(w.stalls), func(i int) bool { return w.stalls[i].Until >= since })
	return slices.Clone(w.stalls[first:])
}

// blameStalls lays the worker's stalls on the tester.
func (w *worker) blameStalls() {
	var bots []int
	for _, q := range w.squads {
		for i := range q.seats {
			bots = append(bots, q.seats[i].number)
		}
	}
	spans := make([]blame.Span, len(w.stalls))
	for i, stall := range w.stalls {
		spans[i] = blame.Span{Party: blame.Tester, Interval: stall, Text: "the tester fell behind"}
	}
	for _, span := range blame.Merge(spans, func(s *blame.Span) *blame.Span { return s }, func(*blame.Span, blame.Span) {}) {
		w.blame.Add(span, bots...)
	}
}
