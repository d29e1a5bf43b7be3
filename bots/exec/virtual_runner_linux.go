package exec

import (
	"errors"
	"fmt"
	"slices"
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

// A virtualRunner runs one server and its clients on the virtual clock, one at a
// time, on the goroutine of their bots.
type virtualRunner struct {
	game   *game
	cancel <-chan struct{}
	core   vclock.Core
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
	failed bool
}

type virtualHandle struct {
	runner  *virtualRunner
	process *process
	program *vclock.Program
	// These are by the programs' clock. killAt is Never until the process is told to end.
	notBefore, killAt, due time.Duration
	// played counts a client's runs since a bot of its joined.
	played, weighAfter int
}

func newVirtualRunner(g *game, seed uint64, cancel <-chan struct{}) *virtualRunner {
	return &virtualRunner{game: g, cancel: cancel, seed: seed, clock: g.run.Now, next: driver.Never}
}

func (r *virtualRunner) now() time.Duration { return r.clock() }

func (r *virtualRunner) random() uint64 {
	r.drawn++
	return splitmix.Nth(r.seed, r.drawn)
}

func (r *virtualRunner) start(p *process) handle {
	h := &virtualHandle{runner: r, process: p, killAt: driver.Never}
	h.notBefore = r.now() + r.lead + time.Duration(r.random()%uint64(startSpread))
	err := p.setUp()
	if err == nil {
		h.program, err = vclock.Start(p.cmd, vclock.Config{
			Seed: r.random(), Core: &r.core, Stdin: p.inputLines > 0, Timeout: r.game.options.ReadyTimeout, Cancel: r.cancel,
			Trace: r.trace.Program(fmt.Sprintf("%s (%s)", p.speaker, p.program.name()), func() time.Duration { return r.lead }),
		})
	}
	if err != nil {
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
	if r.failed || r.next == driver.Never {
		return driver.Never
	}
	return r.next - r.lead
}

func (r *virtualRunner) Advance(now time.Duration) {
	if err := r.runFirst(now + r.lead); err != nil && !chans.IsClosed(r.cancel) {
		r.game.run.Abort(err)
	}
}

// Close gives the programs their time to end, in which the run's clock stands still.
func (r *virtualRunner) Close(time.Duration) {
	for _, h := range r.handles {
		h.process.stop()
	}
	_ = r.runUntil(driver.Never - 1) // what they do now is not of the run
	for len(r.handles) > 0 {
		r.handles[0].end()
	}
}

// runUntil runs programs that nobody is listening to.
func (r *virtualRunner) runUntil(end time.Duration) error {
	for !r.failed && r.next <= end {
		if err := r.runFirst(r.next); err != nil {
			return err
		}
	}
	return nil
}

// runFirst runs the oldest of the processes that are due.
func (r *virtualRunner) runFirst(now time.Duration) (err error) {
	if i := slices.IndexFunc(r.handles, func(h *virtualHandle) bool { return h.due <= now }); i >= 0 {
		err = r.handles[i].run(now)
	}
	r.next, r.failed = driver.Never, err != nil
	for _, h := range r.handles {
		r.next = min(r.next, h.due)
	}
	return err
}

func (h *virtualHandle) run(now time.Duration) error {
	p := h.process
	if now >= h.killAt {
		h.end()
		return nil
	}
	switch err := h.program.Run(now); {
	case errors.Is(err, vclock.ErrNoAnswer):
		return fmt.Errorf("%s (%s) %w; if it is only slow, raise options.ready_timeout, or use --clock real", p.speaker, p.program.name(), err)
	case err != nil:
		return fmt.Errorf("%s (%s) %w, so it cannot run on the virtual clock: use --clock real", p.speaker, p.program.name(), err)
	case h.program.Ended():
		h.end()
	case p.log != nil:
		p.log.poll()
	}
	h.weigh()
	h.reschedule()
	return nil
}

// weigh looks at the memory of a client in the game, and of its server, ever more rarely.
func (h *virtualHandle) weigh() {
	if !h.process.inGame.Load() || h.program.Ended() {
		return
	}
	h.played++
	if h.played > h.weighAfter {
		h.weighAfter = 16 * h.played
		gate.Weigh(h.runner.handles[0].program.Memory(), h.program.Memory())
	}
}

func (h *virtualHandle) end() {
	r := h.runner
	r.handles = slices.DeleteFunc(r.handles, func(other *virtualHandle) bool { return other == h })
	h.program.Kill()
	h.process.exit(h.program.Err(), h.killAt != driver.Never)
	h.process.finish()
}

func (h *virtualHandle) reschedule() {
	if !h.program.Ended() {
		h.due = min(max(h.program.Deadline(), h.notBefore), h.killAt)
		h.runner.next = min(h.runner.next, h.due)
	}
}

func (h *virtualHandle) tell(line []byte) bool {
	defer h.reschedule()
	return h.program.Tell(line)
}

func (h *virtualHandle) poke() {
	h.program.Poke()
	h.reschedule()
}

func (h *virtualHandle) stop() {
	r := h.runner
	if h.killAt == driver.Never {
		h.notBefore = max(h.notBefore, r.now()+r.lead)
		h.killAt = r.now() + r.lead + h.process.program.stopTimeout
		h.program.Terminate()
		h.reschedule()
	}
}

// noHandle is that of a process that could not be started.
type noHandle struct{}

func (noHandle) tell([]byte) bool { return true }
func (noHandle) poke()            {}
func (noHandle) stop()            {}
