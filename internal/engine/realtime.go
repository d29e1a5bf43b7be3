package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/base/hugepages"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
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
	hugepages.Reserve(e.heapBytes())
	c, err := e.newCrew(ctx)
	if err != nil {
		return 0, err
	}
	e.config.Profiler.Unlabel()
	if e.config.Ready != nil {
		e.config.Ready(ctx)
	}
	e.config.Clock.epoch.Store(new(clock.Start()))

	c.start()
	c.follow()
	close(c.botsGone)
	c.hosting.Wait()

	stopped = driver.Never
	for _, w := range c.workers {
		stopped = min(stopped, w.stopped)
		w.station.Poll() // so that the last datagrams do not pass for lost
		e.canCarry += w.effort.canCarry()
	}
	return stopped, nil
}

// heapBytes is about the least that the run will take. vnet's garbage doubles it.
func (e *Engine) heapBytes() int {
	perBot := 31_000
	if e.config.Fleet.NewMatch != nil {
		perBot += 7_000
	}
	if e.config.Record {
		perBot += 15_000
	}
	if e.config.Lineup.Transport == participant.VNet {
		perBot *= 2
	}
	return perBot * e.config.BotsIn(e.config.Matches)
}

// follow reports progress and takes orders, until the workers have finished.
func (c *crew) follow() {
	config := &c.engine.config
	var ticks <-chan time.Time
	if config.Progress != nil {
		ticks = time.Tick(progressEvery)
	}
	for c.playing > 0 {
		select {
		case <-c.finished:
			c.playing--
		case <-config.Steering.woken():
			c.followOrders()
		case <-ticks:
			config.Progress(config.Clock.Now())
		}
	}
}
