package engine

import (
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// A worker is what one goroutine needs to run squads, on either clock.
type worker struct {
	engine    *Engine
	profiler  *probe.Profiler
	station   transport.Station
	batcher   *pluginhost.Batcher
	collector *record.Collector
	squads    []*squad
	// end is when the bots leave: the roster's duration, unless the run is cut short.
	end          time.Duration
	botTicks     int64
	learntTick   time.Duration
	longestStall time.Duration
	// stalls are the times at which it kept a bot waiting for over a tick, in order.
	stalls []blame.Interval
	blame  blame.Ledger
	// noteOverdue, on the real clock, takes a seat whose life ends before its next frame.
	noteOverdue func(*seat)
}

func (e *Engine) newWorker(network transport.Network) (*worker, error) {
	station, err := e.newStation(network)
	if err != nil {
		return nil, err
	}
	c := &e.config
	w := &worker{
		engine: e, profiler: c.Profiler, station: station,
		batcher: c.Plugins.NewBatcher(), collector: c.Layout.NewCollector(), end: c.Duration,
	}
	e.workers = append(e.workers, w)
	return w, nil
}

// busy reports whether any of the worker's bots is not yet gone.
func (w *worker) busy() bool {
	return slices.ContainsFunc(w.squads, func(q *squad) bool { return q.present > 0 })
}

// abandon lets go of the bots that a run that was cut short has left. They
// have neither failed nor been dropped.
func (w *worker) abandon(now time.Duration) {
	for _, q := range w.squads {
		for i := range q.seats {
			if s := &q.seats[i]; s.bot != nil {
				s.now = max(s.now, now)
				s.dismiss(false)
			}
		}
	}
}
