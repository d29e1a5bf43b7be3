package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

var (
	errInterrupted = errors.New("interrupted")
	errTerminated  = errors.New("terminated")
)

const (
	// echoWindow is how soon a second signal counts as an echo of the first:
	// timeout(1) signals both its child and the child's process group.
	echoWindow = 100 * time.Millisecond
	// saveGrace is how long a second signal waits for files being saved.
	saveGrace = 2 * time.Second
)

// watchSignals returns a context that ends at the first SIGINT, SIGTERM or
// SIGHUP, so that the command can report what it has. A second SIGINT or
// SIGTERM ends the process.
func (a *app) watchSignals() (ctx context.Context, stop func()) {
	// Caught, SIGPIPE becomes an error from Write, and the files are still
	// saved. Ignoring it would do the same, but children would inherit that.
	pipes := make(chan os.Signal, 1)
	signal.Notify(pipes, syscall.SIGPIPE)

	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup, which Notify would undo
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		var first time.Time
		for received := range signals {
			cause, code := errTerminated, exitTerminated
			if received == os.Interrupt {
				cause, code = errInterrupted, exitInterrupt
			}
			if first.IsZero() {
				first = time.Now()
				cancel(cause)
			} else if received != syscall.SIGHUP && time.Since(first) > echoWindow {
				// A lost terminal hangs up more than once, and nobody is waiting at it.
				a.abort(code)
			}
		}
	}()
	return ctx, func() {
		signal.Stop(pipes)
		signal.Stop(signals)
		close(signals)
		cancel(nil)
	}
}

// abort ends the process as soon as no file is being saved.
func (a *app) abort(code int) {
	time.AfterFunc(saveGrace, func() { os.Exit(code) })
	a.saving.Lock()
	a.outLock.Release()
	os.Exit(code)
}

// untilInterrupted gives what read gives, unless ctx ends first. A read from a
// terminal or a pipe cannot be cancelled, so it is left behind.
func untilInterrupted[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
