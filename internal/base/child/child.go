// Package child runs other programs so that they cannot outlive loadbot, do
// not get the terminal's Ctrl-C, and see few of its environment variables.
package child

import (
	"os/exec"
	"runtime"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/chans"
)

// A Process is a running program, together with all that it starts.
type Process struct {
	pid          int
	exited, done chan struct{}
	err          error // set before exited is closed

	mu    sync.Mutex
	group *group // nil once killed, when its number may be reused
}

// Start starts cmd and takes over waiting for it. When the program exits, what
// it started is killed. A nil cmd.Env stands for Env().
func Start(cmd *exec.Cmd) (*Process, error) {
	return StartAfter(cmd, func() func() { return func() {} })
}

// StartAfter is like Start, but first calls prepare on the thread from which the program inherits.
func StartAfter(cmd *exec.Cmd, prepare func() (undo func())) (*Process, error) {
	if cmd.Env == nil {
		cmd.Env = Env()
	}
	p := &Process{exited: make(chan struct{}), done: make(chan struct{})}
	started := make(chan error)
	go p.run(cmd, prepare, started)
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Process) run(cmd *exec.Cmd, prepare func() func(), started chan<- error) {
	// Linux kills the child when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	var out output
	err := out.attach(cmd)
	if err == nil {
		undo := prepare()
		p.group, err = startGroup(cmd)
		undo()
	}
	out.started()
	if err != nil {
		started <- err
		return
	}
	p.pid = cmd.Process.Pid
	started <- nil

	p.err = cmd.Wait()
	close(p.exited)
	out.finish()
	p.killGroup()
	close(p.done)
}

// PID is the program's process number.
func (p *Process) PID() int { return p.pid }

// Exited is closed as soon as the program has exited, whoever still holds its output.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Status tells how a program that has Exited ended, as exec.Cmd.Wait does.
func (p *Process) Status() error { return p.err }

// Done is closed when the program has exited and its output has been copied.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err waits for the program and tells how it ended, as exec.Cmd.Wait does.
func (p *Process) Err() error {
	<-p.done
	return p.err
}

// Stop asks the program to end, kills it after grace, and waits for it. It
// reports false if the program had already exited.
func (p *Process) Stop(grace time.Duration) (wasRunning bool) {
	wasRunning = !chans.IsClosed(p.exited)
	p.Terminate()
	if !chans.ClosesWithin(p.done, grace) {
		p.Kill()
	}
	return wasRunning
}

// Terminate asks the program to end, and does not wait.
func (p *Process) Terminate() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.group != nil {
		p.group.terminate()
	}
}

// Kill ends the program at once, even a frozen one, and waits for it.
func (p *Process) Kill() {
	p.killGroup()
	<-p.done
}

func (p *Process) killGroup() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.group != nil {
		p.group.kill()
		p.group = nil
	}
}
