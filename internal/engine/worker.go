package engine

import (
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
	"github.com/loadbot-project/loadbot/internal/engine/trouble"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// A worker is what one goroutine needs to run matches, on either clock.
type worker struct {
	engine    *Engine
	profiler  *probe.Profiler
	station   transport.Station
	batcher   *pluginhost.Batcher
	collector *record.Collector
	// tallies is by group.
	tallies map[string]*trouble.Group
	matches []*matchBots
	// end is when the bots leave: the roster's duration, unless the run is cut short.
	end          time.Duration
	botTicks     int64
	learntTick   time.Duration
	longestStall time.Duration
	// stalls are the times at which it kept a bot waiting for over a tick, in order.
	stalls []blame.Interval
	// stallSpans sums up the first stallsBlamed of them.
	stallSpans   []blame.Span
	stallsBlamed int
	blame        blame.Ledger
	// errands, on the real clock, are run between passes until ended is closed.
	errands errands
	ended   chan struct{}
	// noteOverdue, on the real clock, takes a bot whose life ends before its next frame.
	noteOverdue func(*botState)
}

func (e *Engine) newWorker(network transport.Network) (*worker, error) {
	station, err := e.newStation(network)
	if err != nil {
		return nil, err
	}
	c := &e.config
	w := &worker{
		tallies: map[string]*trouble.Group{},
		engine:  e, profiler: c.Profiler, station: station,
		batcher: c.Plugins.NewBatcher(), collector: c.Layout.NewCollector(), end: c.Duration,
	}
	e.workers = append(e.workers, w)
	return w, nil
}

// busy reports whether any of the worker's bots is not yet gone.
func (w *worker) busy() bool {
	return slices.ContainsFunc(w.matches, func(mb *matchBots) bool { return mb.present > 0 })
}

// abandon lets go of the bots that a run that was cut short has left. They
// have neither failed nor been dropped.
func (w *worker) abandon(now time.Duration) {
	for _, mb := range w.matches {
		for i := range mb.bots {
			if s := &mb.bots[i]; s.bot != nil {
				s.now = max(s.now, now)
				s.dismiss(false)
			}
		}
	}
}
