package exec

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/bots/exec/internal/vclock"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/base/splitmix"
	"github.com/loadbot-project/loadbot/internal/base/trace"
)

// startSpread is how long a process may take to start. It is a whole number of
// frames at the usual rates, so that all phases are as likely.
const startSpread = 100 * time.Millisecond

// A virtualRunner runs one server and its clients on the virtual clock. It belongs to
// the goroutine of their bots, which sees their turns one at a time and in order, though
// the pool may have run them earlier.
type virtualRunner struct {
	game   *game
	cancel <-chan struct{}
	core   vclock.Core
	pool   *vclock.Pool
	trace  *trace.Run // nil unless the run is compared with another
	// clock is the run's. The programs' is ahead by lead, which the server took to get ready.
	clock func() time.Duration
	lead  time.Duration
	// seed gives the random numbers, of which so many have been drawn.
	seed, drawn uint64

	// handles has the processes that have not ended, oldest first. None is due before next.
	handles []*virtualHandle
	next    time.Duration
	// failed stops the programs' clock, for the little that is left of the run.
	failed atomic.Bool
}

func newVirtualRunner(g *game, pool *vclock.Pool, seed uint64, cancel <-chan struct{}) *virtualRunner {
	return &virtualRunner{game: g, pool: pool, cancel: cancel, seed: seed, clock: g.run.Now, next: driver.Never}
}

func (r *virtualRunner) now() time.Duration { return r.clock() }

func (r *virtualRunner) random() uint64 {
	r.drawn++
	return splitmix.Nth(r.seed, r.drawn)
}

func (r *virtualRunner) start(p *process) handle {
	h := newVirtualHandle(r, p, r.now()+r.lead+time.Duration(r.random()%uint64(startSpread)))
	err := p.setUp()
	if err == nil {
		h.program, err = vclock.Start(p.cmd, vclock.Config{
			Seed: r.random(), Stdin: p.inputLines > 0, Timeout: r.game.options.ReadyTimeout, Cancel: r.cancel,
			Trace: r.trace.Program(fmt.Sprintf("%s (%s)", p.speaker, p.program.name()), func() time.Duration { return r.lead }),
		})
	}
	if err != nil {
		h.disconnect()
		p.failToStart(err)
		p.finish()
		return noHandle{}
	}
	r.handles, p.pid = append(r.handles, h), h.program.PID()
	h.reschedule()
	return h
}

// Begin has the run's clock take over from the server's start.
func (r *virtualRunner) Begin(clock func() time.Duration) { r.clock = clock }

func (r *virtualRunner) Resume() { r.core.Enter() }

func (r *virtualRunner) Pause() { r.core.Leave() }

func (r *virtualRunner) Deadline() time.Duration {
	if r.failed.Load() || r.next == driver.Never {
		return driver.Never
	}
	return r.next - r.lead
}

func (r *virtualRunner) Advance(now time.Duration) {
	if err := r.stepFirst(now + r.lead); err != nil && !chans.IsClosed(r.cancel) {
		r.game.run.Abort(err)
	}
}

// Close gives the programs their time to end, in which the run's clock stands still.
func (r *virtualRunner) Close(time.Duration) {
	for _, h := range r.handles {
		h.process.stop()
		h.disconnect()
	}
	_ = r.runUntil(driver.Never - 1) // what they do now is not of the run
	for len(r.handles) > 0 {
		r.handles[0].end()
	}
}

// runUntil runs programs that nobody is listening to.
func (r *virtualRunner) runUntil(end time.Duration) error {
	for !r.failed.Load() && r.next <= end {
		if err := r.stepFirst(r.next); err != nil {
			return err
		}
	}
	return nil
}

// stepFirst moves on the oldest of the processes that are due.
func (r *virtualRunner) stepFirst(now time.Duration) (err error) {
	if i := slices.IndexFunc(r.handles, func(h *virtualHandle) bool { return h.due <= now }); i >= 0 {
		err = r.handles[i].step(now)
	}
	r.failed.Store(err != nil)
	r.next = driver.Never
	for _, h := range r.handles {
		r.next = min(r.next, h.due)
	}
	return err
}

// noHandle is that of a process that could not be started.
type noHandle struct{}

func (noHandle) tell([]byte) bool { return true }
func (noHandle) poke()            {}
func (noHandle) stop()            {}
