package exec

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/child"
)

// logPoll is how late a line of a log may be stamped.
const logPoll = 25 * time.Millisecond

// A realtimeRunner runs processes on the real clock. All that may block happens
// on its goroutines, so that no bot does.
type realtimeRunner struct {
	clock func() time.Duration
	// Ending ctx stops every process, and running counts the goroutines.
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func newRealtimeRunner(ctx context.Context, clock func() time.Duration) *realtimeRunner {
	r := &realtimeRunner{clock: clock}
	// The programs outlast ctx, so that an interrupted run still says goodbye.
	r.ctx, r.cancel = context.WithCancel(context.WithoutCancel(ctx))
	return r
}

func (r *realtimeRunner) now() time.Duration { return r.clock() }

func (r *realtimeRunner) stopAll() {
	r.cancel()
	r.running.Wait()
}

type realtimeHandle struct {
	input  chan []byte
	cancel context.CancelFunc
}

func (r *realtimeRunner) start(p *process) handle {
	ctx, cancel := context.WithCancel(r.ctx)
	h := &realtimeHandle{input: make(chan []byte, p.inputLines), cancel: cancel}
	r.running.Go(func() {
		defer cancel()
		if err := r.run(ctx, p, h.input); err != nil {
			p.failToStart(err)
		}
		p.finish()
	})
	return h
}

// run looks after a process until it has ended, or ends it when ctx does.
func (r *realtimeRunner) run(ctx context.Context, p *process, input <-chan []byte) (err error) {
	if err := p.setUp(); err != nil {
		return err
	}
	var stdin io.Writer
	if p.inputLines > 0 {
		if stdin, err = p.cmd.StdinPipe(); err != nil {
			return err
		}
	}
	p.starting.Lock()
	running, err := child.Start(p.cmd)
	if err == nil {
		p.pid = running.PID()
	}
	p.starting.Unlock()
	if err != nil {
		return err
	}

	var helpers sync.WaitGroup
	defer helpers.Wait()
	if stdin != nil {
		helpers.Go(func() { feed(stdin, input, running.Exited()) })
	}
	if _, isClient := p.listener.(*client); isClient {
		helpers.Go(func() { p.followStarvation(running) })
	}
	if p.log != nil {
		helpers.Go(func() { follow(p.log, running.Exited()) })
	}
	select {
	case <-running.Exited():
		p.exit(running.Status(), false)
	case <-ctx.Done():
		p.dismissed.Store(true)
		asked := running.Stop(p.program.stopTimeout)
		p.exit(running.Status(), asked)
	}
	<-running.Done()
	return nil
}

func feed(stdin io.Writer, input <-chan []byte, exited <-chan struct{}) {
	for {
		select {
		case line := <-input:
			_, _ = stdin.Write(line) // a client need not read
		case <-exited:
			return
		}
	}
}

func follow(log *logFile, exited <-chan struct{}) {
	for ticks := time.Tick(logPoll); ; {
		select {
		case <-ticks:
			log.poll()
		case <-exited:
			return
		}
	}
}

func (h *realtimeHandle) tell(line []byte) bool {
	select {
	case h.input <- line:
		return true
	default:
		return false
	}
}

func (*realtimeHandle) poke() {}

func (h *realtimeHandle) stop() { h.cancel() }
