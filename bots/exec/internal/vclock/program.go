//go:build linux

package vclock

import (
	"bytes"
	"errors"
	"os/exec"
	"time"

	"github.com/loadbot-project/loadbot/bots/exec/internal/preload"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/base/trace"
)

// spinMax is how far a program may move its own time on in one Run, by reading the
// clock. So it bounds how early the stamp on anything that it sends may be.
const spinMax = 250 * time.Microsecond

// Config says how to run a program.
type Config struct {
	// Seed decides the randomness that the system gives it.
	Seed uint64
	// Stdin gives it a standard input, for Tell.
	Stdin bool
	// Timeout is how much real time one call of Run may take.
	Timeout time.Duration
	// Cancel, once closed, cuts that short.
	Cancel <-chan struct{}
	// Trace, unless nil, takes what it does.
	Trace *trace.Program
}

// A Program is a process and all that it starts. Between calls of Run it stands still.
type Program struct {
	config  Config
	memory  mapping
	process *child.Process
	streams streams
	// strays are the threads that are neither parked nor known to have ended.
	strays []*stray
	// placements goes with the list of threads.
	placements []placement
	// deadline is as of the last call.
	deadline time.Duration
	// jumpy counts down the turns for which it is likely that a thread will not park.
	jumpy int
	// runs counts the calls of Run, and auditedAt is the time of the last that had an audit.
	runs      uint
	auditedAt time.Duration
	// began is when the present call of Run did, and core is what it was given.
	began clock.Epoch
	core  *Core
}

// Start starts cmd, which waits for the first call of Run. Its Stdout and
// Stderr are written to within Run and Kill.
func Start(cmd *exec.Cmd, config Config) (_ *Program, err error) {
	preloaded, err := library()
	if err != nil {
		return nil, err
	}
	p := &Program{config: config}
	if p.memory, err = newMapping(); err != nil {
		return nil, err
	}
	p.memory.random = config.Seed
	cmd.Env = append(preload.Append(cmd.Env, preloaded), libraryVariable+"="+preloaded, sharedVariable+"="+preload.ProcPath(p.memory.file))
	placeStack(cmd, config.Seed)
	if config.Trace != nil {
		p.startTrace(cmd)
	}

	theirs, err := p.streams.open(cmd, config.Stdin)
	if err == nil {
		p.process, err = child.StartAfter(cmd, p.fixAddresses)
	}
	for _, file := range theirs {
		file.Close()
	}
	if err != nil {
		p.streams.close()
		p.memory.close()
		return nil, err
	}
	p.watch(int32(p.process.PID()))
	return p, nil
}

// PID is the number of the process that was started.
func (p *Program) PID() int { return p.process.PID() }

// Deadline is when Run should next be called. It may have passed.
func (p *Program) Deadline() time.Duration { return p.deadline }

// Ended reports whether the program has exited or been killed.
func (p *Program) Ended() bool { return p.memory.shared == nil }

// Err tells how a program that has ended did so, as exec.Cmd.Wait does.
func (p *Program) Err() error { return p.process.Err() }

// Run sets the program's clock and lets it run until all of its threads wait
// again, on the caller's core unless that is nil. After an error, which reads on
// from its name, it has been killed.
func (p *Program) Run(now time.Duration, core *Core) error {
	if p.Ended() {
		return nil
	}
	s := p.memory.shared
	s.now = max(s.now, now.Truncate(time.Microsecond)) // from which the library rounds its deadlines
	s.horizon = s.now + spinMax
	p.began, p.core = clock.Start(), core
	err := p.audit()
	if err == nil {
		err = p.takeTurns()
	}
	if s.fault[0] != 0 {
		what, _, _ := bytes.Cut(s.fault[:], []byte{0})
		err = errors.New(child.Excerpt(string(what)))
	}
	if err != nil {
		p.Kill()
	}
	if errors.Is(err, errExited) {
		return nil
	}
	return err
}

// Poke tells the program that something has been sent to it.
func (p *Program) Poke() {
	if !p.Ended() {
		p.memory.activity.Add(1)
		p.reschedule(true)
	}
}

// Tell writes a line to the program's standard input, and reports whether there was room.
func (p *Program) Tell(line []byte) bool {
	if p.Ended() {
		return true
	}
	defer p.Poke()
	return p.streams.tell(line)
}

// Terminate asks the program to end.
func (p *Program) Terminate() {
	if !p.Ended() {
		p.process.Terminate()
		p.memory.signals.Add(1)
		p.reschedule(true)
	}
}

// Kill ends the program at once, if it has not ended, and frees all that it held.
func (p *Program) Kill() {
	if p.Ended() {
		return
	}
	p.process.Kill()
	p.killDeserters()
	p.takeEvents()
	p.streams.pump()
	p.streams.close()
	for _, s := range p.strays {
		s.close()
	}
	p.memory.close()
	p.strays, p.deadline = nil, driver.Never
}

// killDeserters ends the processes that left the group, as daemons do, and would stay parked for ever.
func (p *Program) killDeserters() {
	threads := p.memory.listed()
	for i := range threads {
		if t := &threads[i]; t.state.Load() != free && t.tid.Load() == t.pid && int(t.pid) != p.PID() {
			killIfSharing(t.pid, p.memory.file)
		}
	}
}
