package engine

import (
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/path/watchdog"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// reportsUnderWay is how much of a playing bot's time its server may be yet to report.
const reportsUnderWay = time.Second

// Interim gives the outcome so far, as if the run had been stopped, and takes the workers'
// samples. It is for Config.Progress to call, with the time that it was given.
func (e *Engine) Interim(now time.Duration) Outcome {
	parts := make([]Outcome, len(e.workers))
	var visits sync.WaitGroup
	for i, w := range e.workers {
		visits.Go(func() { w.visit(now, func(now time.Duration) { parts[i] = w.interim(now) }) })
	}
	visits.Wait()
	return e.join(parts)
}

// visit returns once the errand has been run. A worker that is at rest, or has ended, is given this time.
func (w *worker) visit(now time.Duration, do errand) {
	done := make(chan struct{})
	if w.ended != nil && !chans.IsClosed(w.ended) {
		w.errands.put(func(now time.Duration) {
			defer close(done)
			do(now)
		})
		select {
		case <-done:
		case <-w.ended:
		}
	}
	if !chans.IsClosed(done) {
		do(now)
	}
}

// interim adds to the worker's outcome its samples, and what the bots that are playing would add if they stopped now.
func (w *worker) interim(now time.Duration) Outcome {
	o := w.outcome()
	o.Stopped, o.Batches = now, []*record.Batch{w.collector.Drain(now)}
	for _, mb := range w.matches {
		for i := range mb.bots {
			if s := &mb.bots[i]; s.stage == playing {
				o.BotTicks += int64(max(min(now, w.end)-s.joined, 0) / s.tick)
				s.tellStalls(min(now, w.end), &o)
			}
		}
	}
	return o
}

// tellStalls adds the stalls that will be counted only when the life ends, as Stalled and closeAccount then will.
func (s *botState) tellStalls(now time.Duration, o *Outcome) {
	bot, keepsAccount := s.bot.(accountant)
	counted, onLinks := time.Duration(0), s.account.onLinks
	count := func(stall watchdog.Stall) {
		if stall.Lost > 0 && (!keepsAccount || !stall.Party.IsLink()) {
			counted += stall.Lost
			lost := blame.Interval{From: stall.Until - stall.Lost, Until: stall.Until}
			o.Missing = append(o.Missing, s.figures.Missing(lost, s.tick, missingCauses[stall.Party]))
		}
	}
	for _, stall := range s.account.open {
		count(stall)
	}
	for _, stall := range s.path.Watchdog.Pending(now) {
		if stall.Party == blame.Client && s.isPause(stall) {
			stall.Text, stall.Lost = paused, 0
		}
		count(stall)
		if stall.Party.IsLink() {
			onLinks += stall.Length()
		}
		if stall.Until > s.figures.WarmupEnd() {
			o.Blame.Add(stall.Span, s.number)
		}
	}
	if !keepsAccount || now <= s.figures.WarmupEnd() {
		return
	}
	// No goodbye has brought the last reports in, so it takes more than at the end.
	if missing := s.unaccounted(bot, now) - counted; missing > reportsUnderWay && onLinks < missing/2 {
		count(watchdog.Stall{Span: s.gaveUpTicks(now), Lost: missing})
		o.Blame.Add(s.gaveUpTicks(now), s.number)
	}
}
