package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/host"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// A crew is the goroutines of a run on the real clock. Only Run's goroutine uses it.
type crew struct {
	engine  *Engine
	network transport.Network
	workers []*realtimeWorker
	hosts   []*matchHost
	// hosted holds the matches by number.
	hosted  map[int]*match
	steered steered

	// unstarted are the loops of those that were hired last.
	unstarted []func()
	// playing counts the workers that have yet to send on finished. The hosts run until botsGone is closed.
	playing            int
	finished, botsGone chan struct{}
	hosting            sync.WaitGroup
	ctx                context.Context
}

// A matchHost is a host with its sockets.
type matchHost struct {
	host.Host
	station transport.Station
	errands errands
	// dealt counts its matches, for the crew.
	dealt int
}

// newCrew deals the matches and their bots to goroutines, and starts none.
func (e *Engine) newCrew(ctx context.Context) (_ *crew, err error) {
	config := &e.config
	c := &crew{
		engine: e, network: config.Fleet.Network(config.Clock.Now), hosted: map[int]*match{}, steered: newSteered(&config.Roster),
		finished: make(chan struct{}), botsGone: make(chan struct{}), ctx: ctx,
	}
	if err := c.hire(len(config.Matches)); err != nil {
		return nil, err
	}
	for _, number := range config.Matches {
		if len(c.hosts) > 0 {
			h := c.lightestHost()
			if c.hosted[number], err = e.newMatch(number, h.station); err != nil {
				return nil, err
			}
			h.Add(c.hosted[number].Match)
		}
		first, end := config.Players(number)
		if err := c.lightestWorker(end-first).newMatchBots(number, c.hosted[number]); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// hire adds the hosts and workers that are worth having for so many matches. The workers can fill
// every core that the hosts leave idle, and the hosts, however slow their ticks, can take only half.
func (c *crew) hire(matches int) error {
	config := &c.engine.config
	worthwhile := (matches + matchesPerWorker - 1) / matchesPerWorker
	for config.Fleet.NewMatch != nil && len(c.hosts) < min(max(config.Workers/2, 1), worthwhile) {
		if err := c.hireHost(); err != nil {
			return err
		}
	}
	for len(c.workers) < min(config.Workers, worthwhile) {
		if err := c.hireWorker(); err != nil {
			return err
		}
	}
	return nil
}

func (c *crew) hireHost() error {
	station, err := c.engine.newStation(c.network)
	if err != nil {
		return err
	}
	config, h := &c.engine.config, &matchHost{station: station}
	poll := func() {
		h.errands.run(config.Clock)
		config.Profiler.Label(probe.Links)
		station.Poll()
	}
	h.Host = host.Host{Now: config.Clock.Now, Poll: poll, Slot: slot, Profiler: config.Profiler}
	c.hosts = append(c.hosts, h)
	c.unstarted = append(c.unstarted, func() { c.hosting.Go(func() { h.Run(c.botsGone) }) })
	return nil
}

func (c *crew) hireWorker() error {
	base, err := c.engine.newWorker(c.network)
	if err != nil {
		return err
	}
	base.ended = make(chan struct{})
	w := &realtimeWorker{worker: base, clock: c.engine.config.Clock, stopped: driver.Never}
	c.workers = append(c.workers, w)
	c.unstarted = append(c.unstarted, func() {
		c.playing++
		go func() {
			w.run(c.ctx)
			c.finished <- struct{}{}
		}()
	})
	return nil
}

// start sets those to work that have been hired since it was last called.
func (c *crew) start() {
	c.engine.config.Profiler.Unlabel()
	for _, start := range c.unstarted {
		start()
	}
	c.unstarted = nil
}

// lightestHost is to take another match.
func (c *crew) lightestHost() *matchHost {
	h := slices.MinFunc(c.hosts, func(a, b *matchHost) int { return cmp.Compare(a.dealt, b.dealt) })
	h.dealt++
	return h
}

// lightestWorker is to take so many more bots.
func (c *crew) lightestWorker(bots int) *realtimeWorker {
	w := slices.MinFunc(c.workers, func(a, b *realtimeWorker) int { return cmp.Compare(a.dealt, b.dealt) })
	w.dealt += bots
	return w
}

// followOrders obeys those that have come, unless the run is over.
func (c *crew) followOrders() {
	e := c.engine
	for order := range e.config.Steering.orders.drain {
		if c.ctx.Err() != nil || e.config.Clock.Now() >= e.config.Duration {
			return
		}
		if err := c.obey(order); err != nil {
			e.abort(err)
		}
		e.config.Steering.countJoining(order.Group, -1)
	}
}
