package pluginhost

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/behaviour"
)

// A Host holds the open behaviours of one run.
type Host struct {
	cfg       Config
	timeouts  behaviour.Timeouts
	sources   []source // one for each of cfg.Behaviours
	processes map[string]*process
	lives     atomic.Uint64
	calls     atomic.Int64

	// interrupted is closed when the user will not wait for calls to end.
	interrupted <-chan struct{}
	// closing is closed when no more calls should start, and calling ends
	// when those under way should stop.
	closing     chan struct{}
	calling     context.Context
	stopCalling context.CancelFunc
	senders     sync.WaitGroup
	watchers    sync.WaitGroup
	closeOnce   sync.Once

	failOnce sync.Once
	failed   chan struct{}
	err      error // set before failed is closed
}

// A source is where one group's plans come from: a factory or a process.
type source struct {
	name    string
	schema  *play.Schema
	factory behaviour.Factory
	process *process
	group   uint32 // the number under which the process was prepared
}

// Open starts the plugins and prepares every behaviour. Its errors are the
// user's to mend. The plugins run until Close, even if ctx ends first.
func Open(ctx context.Context, cfg Config) (*Host, error) { return open(ctx, cfg, defaultTimeouts) }

func open(ctx context.Context, cfg Config, limits behaviour.Timeouts) (*Host, error) {
	h := &Host{
		cfg: cfg, timeouts: limits, sources: make([]source, len(cfg.Behaviours)), processes: map[string]*process{},
		interrupted: ctx.Done(), closing: make(chan struct{}), failed: make(chan struct{}),
	}
	h.calling, h.stopCalling = context.WithCancel(context.Background())
	if err := h.openSources(ctx); err != nil {
		h.fail(err)
		h.Close()
		return nil, err
	}
	for _, p := range h.processes {
		h.watchers.Go(func() { h.watch(p) })
	}
	return h, nil
}

func (h *Host) openSources(ctx context.Context) error {
	if h.pooled() {
		if earlier := h.cfg.Pool.take(h.cfg); earlier != nil {
			h.sources, h.processes = earlier.sources, earlier.processes
			return nil
		}
	}
	for group := range h.cfg.Behaviours {
		if err := h.openSource(ctx, group); err != nil {
			return err
		}
	}
	return nil
}

func (h *Host) openSource(ctx context.Context, group int) (err error) {
	b, s := h.cfg.Behaviours[group], &h.sources[group]
	if first := h.cfg.firstLike(group); first != group {
		*s = h.sources[first]
		return nil
	}
	s.name, s.schema, s.group = units.Printable(b.Name), &b.Schema, uint32(group)
	if len(b.Command) == 0 {
		if s.factory, err = b.prepareBuiltin(h.cfg); err != nil || !b.Process {
			return err
		}
		b.Dir = ""
	}
	// Groups that would start the same program share it.
	key := fmt.Sprintf("%q %q %q", b.Command, b.Dir, b.Env)
	if s.process = h.processes[key]; s.process == nil {
		if s.process, err = startProcess(ctx, b, h.cfg.Log, h.timeouts); err != nil {
			return at(b.Pos, err)
		}
		h.processes[key] = s.process
	}
	offer, err := s.process.offer(b.Name)
	if err != nil {
		return at(b.Pos, err)
	}
	s.name = offer.Name
	return s.process.prepare(ctx, group, offer, h.cfg)
}

// watch notices a plugin that dies between calls.
func (h *Host) watch(p *process) {
	select {
	case <-p.Exited():
		h.fail(p.Crash())
	case <-h.calling.Done():
	}
}

// HasProcesses reports whether any behaviour is served by another process.
func (h *Host) HasProcesses() bool { return len(h.processes) > 0 }

// Failed is closed when a behaviour has died, hung or answered with nonsense,
// after which the run proves nothing.
func (h *Host) Failed() <-chan struct{} { return h.failed }

// Err tells why the host Failed, and is nil until then. It is final after Close.
func (h *Host) Err() error {
	if !chans.IsClosed(h.failed) {
		return nil
	}
	return h.err
}

func (h *Host) fail(err error) {
	h.failOnce.Do(func() {
		h.err = err
		close(h.failed)
	})
}

// Calls counts the batches that plugin processes have answered.
func (h *Host) Calls() int { return int(h.calls.Load()) }

// Close ends the plugins, once the bots have stopped. It first waits for calls
// that are under way, so that a plugin that hung in a run's last seconds is
// still found out.
func (h *Host) Close() {
	h.closeOnce.Do(func() {
		close(h.closing)
		h.watchers.Go(func() {
			select {
			case <-h.interrupted:
			case <-h.failed:
			case <-h.calling.Done():
			}
			h.stopCalling()
		})
		h.senders.Wait()
		h.stopCalling()
		h.watchers.Wait()

		if h.mayBeKept() {
			h.cfg.Pool.put(h)
		} else {
			h.stopProcesses()
		}
	})
}

func (h *Host) stopProcesses() {
	var stopping sync.WaitGroup
	for _, p := range h.processes {
		stopping.Go(p.Stop)
	}
	stopping.Wait()
}
