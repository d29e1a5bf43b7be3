package exec

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/bots/exec/internal/redirect"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

// A runner runs processes on one of the clocks.
type runner interface {
	// now stamps what a process prints.
	now() time.Duration
	// start calls p.setUp and runs p.cmd, and does not wait. It copies the output to p.stdout and
	// p.stderr, and polls p.log. It calls p.exit as soon as the program has ended
	// or failed to start, and p.finish once the output has been copied.
	start(p *process) handle
}

// A scheduler is the runner of one server and its clients on the virtual clock.
type scheduler interface {
	runner
	participant.Scheduler
}

// A handle steers a process that a runner has started. It never blocks.
type handle interface {
	// tell queues a line for standard input, and reports whether there was room.
	tell(line []byte) bool
	// poke says that something has been sent to one of its sockets, other than by a gateway.
	poke()
	// stop asks the process to end, and kills it after its program's stopTimeout.
	stop()
}

// A process is one run of a program. It has no clock or goroutine of its own.
type process struct {
	// pid is 0 until the program has started.
	pid int
	// starting guards pid, since a process may say that it is ready before that is known.
	starting sync.Mutex
	transcript
	runner runner
	handle handle
	cmd    *exec.Cmd
	given  values
	// name is that of its file under logs/, and server numbers the one that it is or plays on, or is -1.
	name   string
	server int
	// routes, unless nil, puts all of its sockets on a link.
	routes *redirect.Table
	// inputLines is how many lines may wait for standard input. At 0 it gets none.
	inputLines     int
	stdout, stderr child.LineWriter
	terminal       child.Terminal
	log            *logFile // nil unless the program has one
	logLines       child.LineWriter
	// unowned takes its samples that belong to no bot.
	unowned metric.Recorder

	// inGame is set once one of a client's bots has joined.
	inGame    atomic.Bool
	startedAt time.Duration
	// printedAt is the time of its last line.
	printedAt atomic.Int64
	// starved sums the time for which a client has waited long for a core.
	starved atomic.Int64
	// dismissed is set when it is told to end. What it reports after that is not
	// of the run, and would swell the rates, so it is only tallied.
	dismissed  atomic.Bool
	exitStatus atomic.Pointer[exitStatus]
	finished   atomic.Bool
	onFinish   func()
}

// An exitStatus is how a process ended.
type exitStatus struct {
	how string
	// clean is for exit status 0, and asked says that it had been told to end.
	clean, asked bool
}

// start has the runner run the program. The transcript, unowned and onFinish must be set.
func (p *process) start(r runner, given values) {
	maps.Copy(given, p.program.vars)
	if p.program.skeleton() != nil {
		given[home] = newHomePath()
	}
	p.given = given
	p.runner, p.cmd, p.startedAt = r, p.program.command(given), r.now()
	if p.routes != nil {
		p.cmd.Env = p.routes.Environ(p.cmd.Env)
	}
	p.stdout, p.stderr, p.logLines = p.newStream(false, p.keep), p.newStream(false, p.keepError), p.newStream(true, p.keep)
	p.terminal.Writer = &p.stdout
	p.cmd.Stdout, p.cmd.Stderr = &p.terminal, &p.stderr
	if p.program.log != "" {
		p.log, p.echoes = &logFile{path: given.expand(p.program.log), to: &p.logLines}, newEchoes()
	}
	p.handle = r.start(p)
}

// setUp makes the files that the process finds as it starts.
func (p *process) setUp() error {
	if s := p.program.skeleton(); s != nil {
		if err := s.copyTo(p.given[home], p.given); err != nil {
			return fmt.Errorf("cannot make its home: %w", err)
		}
	}
	if p.log != nil {
		p.log.prepare()
	}
	return nil
}

// newStream cuts one of its outputs, or its log, into lines.
func (p *process) newStream(isLog bool, keep func(line []byte)) child.LineWriter {
	from, name := origin{logged: isLog}, p.name
	if isLog {
		name += ".file"
	}
	return child.LineWriter{BytesMax: maxLine, Take: func(line []byte) {
		p.printedAt.Store(int64(p.runner.now()))
		from.late = p.dismissed.Load()
		from.spokeInTime = from.spokeInTime || !from.late
		if text := p.game.options.PlayingWhen; text != "" && !from.late && bytes.Contains(child.Plain(line), []byte(text)) {
			p.game.run.KickOff(p.server, p.runner.now())
		}
		forPeople := p.read(line, from)
		if p.game.run.Printed != nil {
			p.game.run.Printed(name, line, forPeople)
		}
		if forPeople {
			keep(line)
		}
	}}
}

// PID waits for a start that is under way, since a program may speak before that ends.
func (p *process) PID() int {
	p.starting.Lock()
	defer p.starting.Unlock()
	return p.pid
}

func (p *process) stop() {
	p.dismissed.Store(true)
	p.handle.stop()
}

// exit takes what waiting for the program returned, and whether it had been signalled first.
func (p *process) exit(err error, asked bool) {
	how := "exit status 0"
	if err != nil {
		how = err.Error()
	}
	p.exitStatus.Store(&exitStatus{how: "exited (" + how + ")", clean: err == nil, asked: asked})
}

// failToStart takes the place of exit.
func (p *process) failToStart(err error) {
	p.keep([]byte(err.Error()))
	p.exitStatus.Store(&exitStatus{how: "could not be started"})
}

// finish reads the last lines of a process that has ended.
func (p *process) finish() {
	if p.log != nil {
		p.log.poll()
		if !p.log.written {
			p.game.notes.add("no log", p.speaker+" wrote nothing to the file of options."+p.program.logKey+":", p.log.path)
			p.game.coverage.note(p.program, noLogFact)
		}
	}
	p.stdout.Flush()
	p.stderr.Flush()
	p.logLines.Flush()
	if path, own := p.given[home]; own {
		if err := os.RemoveAll(path); err != nil {
			p.game.notes.add("home left", p.speaker+" left a home that could not be removed:", err.Error())
		}
	}
	if p.terminal.RanOut {
		p.game.coverage.note(p.program, noTerminalFact)
	}
	// It may go on at its usual pace for as long as it may take to end.
	lived := max(time.Duration(p.printedAt.Load())-p.startedAt, p.program.stopTimeout, time.Millisecond)
	p.game.coverage.addTallies(p.tallies, max(lateShare, p.program.stopTimeout.Seconds()/lived.Seconds()))
	p.finished.Store(true)
	p.onFinish()
}
