package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/host"
	"github.com/loadbot-project/loadbot/internal/host/probe"
)

// On the real clock, each worker wakes once a slot and does all that has come
// due, so there is no timer for a packet or a bot. The slots do not add to the
// delay that the bots measure: a core is told when each packet arrived or was
// due, and a packet is sent in the slot nearest to its time.
const (
	slot = time.Millisecond
	// matchesPerWorker is the least that is worth another goroutine's wake-ups.
	matchesPerWorker = 8
	// drainPeriod is how long a run that was cut short waits for goodbyes.
	drainPeriod = 500 * time.Millisecond
)

// A Stopwatch is the real clock of a run. It may be read from any goroutine.
type Stopwatch struct{ epoch atomic.Pointer[clock.Epoch] }

// Now reads 0 until the bots start.
func (c *Stopwatch) Now() time.Duration {
	if epoch := c.epoch.Load(); epoch != nil {
		return epoch.Elapsed()
	}
	return 0
}

// Epoch is when the bots started, or nil.
func (c *Stopwatch) Epoch() *clock.Epoch { return c.epoch.Load() }

// runRealtime plays the matches, and returns when it was cut short, or Never.
// Matches have goroutines of their own, so that a slow tick makes no bot late.
func (e *Engine) runRealtime(ctx context.Context) (stopped time.Duration, err error) {
	workers, hosts, err := e.dealRealtime()
	if err != nil {
		return 0, err
	}
	e.config.Profiler.Unlabel()
	if e.config.Ready != nil {
		e.config.Ready(ctx)
	}
	e.config.Clock.epoch.Store(new(clock.Start()))

	var playing, hosting sync.WaitGroup
	botsGone := make(chan struct{})
	for _, h := range hosts {
		hosting.Go(func() { h.Run(botsGone) })
	}
	for _, w := range workers {
		playing.Go(func() { w.run(ctx) })
	}
	go func() {
		playing.Wait()
		close(botsGone)
	}()
	e.followProgress(botsGone)
	hosting.Wait()

	stopped = driver.Never
	for _, w := range workers {
		stopped = min(stopped, w.stopped)
		w.station.Poll() // so that the last datagrams do not pass for lost
		e.canCarry += w.effort.canCarry()
	}
	return stopped, nil
}

// dealRealtime deals the matches and their bots to goroutines.
func (e *Engine) dealRealtime() (workers []*realtimeWorker, hosts []*host.Host, err error) {
	c := &e.config
	worthwhile := (len(c.Matches) + matchesPerWorker - 1) / matchesPerWorker
	network := c.Fleet.Network(c.Clock.Now)
	if c.Fleet.NewMatch != nil {
		for range min(max(c.Workers/2, 1), worthwhile) {
			station, err := e.newStation(network)
			if err != nil {
				return nil, nil, err
			}
			poll := func() {
				c.Profiler.Label(probe.Links)
				station.Poll()
			}
			hosts = append(hosts, &host.Host{Now: c.Clock.Now, Poll: poll, Slot: slot, Profiler: c.Profiler})
		}
	}
	for range min(max(c.Workers-len(hosts), 1), worthwhile) {
		w, err := e.newWorker(network)
		if err != nil {
			return nil, nil, err
		}
		w.errands, w.ended = make(chan errand), make(chan struct{})
		workers = append(workers, &realtimeWorker{worker: w, clock: c.Clock, stopped: driver.Never})
	}

	for i, number := range c.Matches {
		var m *match
		if len(hosts) > 0 {
			if m, err = e.newMatch(number, e.stations[i%len(hosts)]); err != nil {
				return nil, nil, err
			}
			hosts[i%len(hosts)].Add(m.Match)
		}
		if err := workers[i%len(workers)].newMatchBots(number, m); err != nil {
			return nil, nil, err
		}
	}
	return workers, hosts, nil
}

func (e *Engine) followProgress(done <-chan struct{}) {
	var ticks <-chan time.Time
	if e.config.Progress != nil {
		ticks = time.Tick(progressEvery)
	}
	for {
		select {
		case <-done:
			return
		case <-ticks:
			e.config.Progress(e.config.Clock.Now())
		}
	}
}
