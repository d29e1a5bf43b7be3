package engine

import (
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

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

// interim adds to the worker's outcome its samples, and the ticks of the bots that are still playing.
func (w *worker) interim(now time.Duration) Outcome {
	o := w.outcome()
	o.Stopped, o.Batches = now, []*record.Batch{w.collector.Drain(now)}
	for _, mb := range w.matches {
		for i := range mb.bots {
			if s := &mb.bots[i]; s.stage == playing {
				o.BotTicks += int64(max(min(now, w.end)-s.joined, 0) / s.tick)
			}
		}
	}
	return o
}
