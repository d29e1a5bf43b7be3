package engine

import (
	"slices"
	"sort"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
)

// recovery is how long the figures show a stall of the tester, beside the round trip that its late packets still have before them.
const recovery = 200 * time.Millisecond

// noteWait takes a bot that is about to run. If the worker has kept it waiting for over a tick,
// what the game makes of that is the tester's doing, so the figures leave it out.
func (w *worker) noteWait(s *botState, now time.Duration) {
	if now-s.due <= s.tick {
		return
	}
	stall := blame.Interval{From: s.due, Until: now}
	if last := len(w.stalls) - 1; last >= 0 && stall.From <= w.stalls[last].Until {
		w.stalls[last].Until = max(w.stalls[last].Until, stall.Until)
	} else {
		w.stalls = append(w.stalls, stall)
	}
	stall.Until += recovery + s.path.Watchdog.RoundTrip()
	w.leaveOut(stall)
}

func (w *worker) leaveOut(span blame.Interval) {
	if w.engine.config.LeaveOut != nil && w.collector.LeaveOut(span) {
		w.engine.config.LeaveOut(span)
	}
}

// starved counts a client's wait for a core as late frames. The samples of that time have been taken
// already, but a machine that is short of cores stays so, and those of the next period are left out.
func (s *botState) starved(waited, period time.Duration) {
	w := s.matchBots.worker
	s.recorder.Count(metric.BotFrames, s.now, int(waited/s.tick))
	s.recorder.Count(metric.FramesLate, s.now, int(waited/s.tick))
	s.blame(blame.Span{Party: blame.Tester, Interval: blame.Interval{From: max(s.now-period, 0), Until: s.now}, Text: "the clients waited for a core"})
	w.leaveOut(blame.Interval{From: s.now, Until: s.now + period + recovery})
}

// stallsSince lists the worker's that lasted until then or later.
func (w *worker) stallsSince(since time.Duration) []blame.Interval {
	first := sort.Search(len(w.stalls), func(i int) bool { return w.stalls[i].Until >= since })
	return slices.Clone(w.stalls[first:])
}

// blameStalls lays the worker's stalls on the tester. It takes each stall once, but for the last, which may have grown.
func (w *worker) blameStalls(ledger *blame.Ledger) {
	if len(w.stalls) == 0 {
		return
	}
	for _, stall := range w.stalls[w.stallsBlamed:] {
		w.stallSpans = append(w.stallSpans, blame.Span{Party: blame.Tester, Interval: stall, Text: blame.FellBehind})
	}
	w.stallSpans = blame.Merge(w.stallSpans, func(s *blame.Span) *blame.Span { return s }, func(*blame.Span, blame.Span) {})
	w.stallsBlamed = len(w.stalls) - 1
	var bots []int
	for _, mb := range w.matches {
		for i := range mb.bots {
			bots = append(bots, mb.bots[i].number)
		}
	}
	for _, span := range w.stallSpans {
		ledger.Add(span, bots...)
	}
}
