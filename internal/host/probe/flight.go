package probe

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/trace"
	"slices"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/atomicfile"
)

const (
	// aftermath is how long a trace runs on after its slow tick. Slow ticks
	// within that time share the trace, which bounds the rate of saving.
	aftermath = 250 * time.Millisecond
	// The recorder keeps the last flightWindow, unless that is over flightBytes.
	flightWindow = 2 * time.Second
	flightBytes  = 32 << 20
)

// A FlightRecorder saves an execution trace around each of the slowest ticks
// that reaches a limit. When slower ticks push a tick off the list its trace
// is deleted, so early hiccups cannot crowd out the worst spike or fill a disk.
type FlightRecorder struct {
	limit    time.Duration
	dir      string
	recorder *trace.FlightRecorder

	// saving lets one goroutine at a time use the recorder and the files.
	saving sync.Mutex

	mu sync.Mutex
	// pending is the trace that is waiting out its aftermath, if any.
	pending *savedTrace
	saved   []*savedTrace
	err     error
}

// A savedTrace is one trace file. FlightRecorder.mu guards it.
type savedTrace struct {
	path string
	// ticks counts the slowest ticks that refer to it.
	ticks int
}

// StartFlightRecorder starts to trace the process, to save traces in dir for
// ticks that take limit or longer. A process can have one at a time.
func StartFlightRecorder(limit time.Duration, dir string) (*FlightRecorder, error) {
	trial, err := atomicfile.Create(filepath.Join(dir, "slow-tick"))
	if err != nil {
		return nil, fmt.Errorf("cannot save traces in %s: %w", dir, err)
	}
	trial.Discard()
	recorder := trace.NewFlightRecorder(trace.FlightRecorderConfig{MinAge: flightWindow, MaxBytes: flightBytes})
	if err := recorder.Start(); err != nil {
		return nil, err
	}
	return &FlightRecorder{limit: limit, dir: dir, recorder: recorder}, nil
}

// Stop ends the tracing. It returns the first error that saving a trace met.
func (f *FlightRecorder) Stop() error {
	f.flush()
	f.recorder.Stop()
	return f.err
}

// capture asks for a trace of the tick, if it is slow enough. It does no I/O.
func (f *FlightRecorder) capture(tick slowTick) *savedTrace {
	if f == nil || tick.Took < f.limit {
		return nil
	}
	trace.Logf(context.Background(), "slow tick", "match %d took %v, %v of it in %s", tick.match, tick.Took, tick.systemTook, tick.system)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.pending == nil {
		name := fmt.Sprintf("slow-tick-%.3fs-match-%d.trace", tick.began.Seconds(), tick.match)
		f.pending = &savedTrace{path: filepath.Join(f.dir, name)}
		time.AfterFunc(aftermath, f.flush) // After Stop, it finds nothing to do.
	}
	f.pending.ticks++
	return f.pending
}

// release says that a tick no longer refers to its trace.
func (f *FlightRecorder) release(t *savedTrace) {
	if t != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		t.ticks--
	}
}

// file returns the path of a trace, or "" if it was not saved.
func (f *FlightRecorder) file(t *savedTrace) string {
	if t == nil {
		return ""
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Contains(f.saved, t) {
		return ""
	}
	return t.path
}

// flush saves the pending trace and deletes those that no tick refers to.
func (f *FlightRecorder) flush() {
	if f == nil {
		return
	}
	f.saving.Lock()
	defer f.saving.Unlock()
	pending, unwanted := f.takeWork()
	for _, path := range unwanted {
		_ = os.Remove(path) // The user may have moved it, and a spare trace does no harm.
	}
	if pending == nil {
		return
	}
	err := f.write(pending.path)
	f.mu.Lock()
	defer f.mu.Unlock()
	if err == nil {
		f.saved = append(f.saved, pending)
	} else if f.err == nil {
		f.err = fmt.Errorf("saving the trace of a slow tick: %w", err)
	}
}

func (f *FlightRecorder) takeWork() (pending *savedTrace, unwanted []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.saved = slices.DeleteFunc(f.saved, func(t *savedTrace) bool {
		if t.ticks == 0 {
			unwanted = append(unwanted, t.path)
		}
		return t.ticks == 0
	})
	pending, f.pending = f.pending, nil
	return pending, unwanted
}

func (f *FlightRecorder) write(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = f.recorder.WriteTo(file)
	return errors.Join(err, file.Close())
}
