package pluginhost

import (
	"bytes"
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/behaviour/batch"
)

// A Pool keeps plugins from one virtual run for the next, since a start may take
// longer than a run. The zero value is empty, and is safe for concurrent use.
type Pool struct {
	mu sync.Mutex
	// idle holds hosts that are closed, but whose plugins still run.
	idle []*Host
}

// take returns a host that was opened just like cfg, or nil.
func (p *Pool) take(cfg Config) *Host {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		h := p.idle[0]
		p.idle = p.idle[1:]
		if h.cfg.Tick == cfg.Tick && reflect.DeepEqual(h.cfg.Behaviours, cfg.Behaviours) && h.allRun() {
			return h
		}
		h.stopProcesses()
	}
	return nil
}

func (p *Pool) put(h *Host) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, h)
}

// Close ends the plugins, once no run uses the pool.
func (p *Pool) Close() {
	for _, h := range p.idle {
		h.stopProcesses()
	}
	p.idle = nil
}

func (h *Host) allRun() bool {
	for _, p := range h.processes {
		if chans.IsClosed(p.Exited()) {
			return false
		}
	}
	return true
}

// mayBeKept reports whether the host's plugins, now that its run is over, answer as new ones would.
func (h *Host) mayBeKept() bool {
	if !h.pooled() || len(h.processes) == 0 || h.Err() != nil || chans.IsClosed(h.interrupted) {
		return false
	}
	for _, p := range h.processes {
		if !p.forgets(context.Background(), h.lives.Load()) {
			return false
		}
	}
	return true
}

// pooled leaves out the real clock, where a warm plugin would be a quicker one.
func (h *Host) pooled() bool { return h.cfg.Pool != nil && !h.cfg.RealClock }

// openingCalls is how many of a run's calls are asked again.
const openingCalls = 16

// An opening holds the first calls of a run.
type opening struct {
	mu    sync.Mutex
	calls []answered
}

type answered struct{ request, response []byte }

func (o *opening) note(request, response []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.calls) < openingCalls {
		o.calls = append(o.calls, answered{slices.Clone(request), slices.Clone(response)})
	}
}

// forgets releases all of so many bots, and asks the run's first questions
// again. A plugin whose answers differ remembers something, such as a global
// generator's state, that would change the next run's figures.
func (p *process) forgets(ctx context.Context, bots uint64) bool {
	var release, response []byte
	for bot := range bots {
		release = batch.AppendReleased(release, bot+1)
	}
	calls := p.opening.calls
	p.opening.calls = nil
	if p.Plan(ctx, release, &response) != nil {
		return false
	}
	for _, call := range calls {
		if p.Plan(ctx, call.request, &response) != nil || !bytes.Equal(response, call.response) {
			return false
		}
	}
	return p.Plan(ctx, release, &response) == nil
}
