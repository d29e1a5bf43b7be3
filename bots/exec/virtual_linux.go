package exec

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/loadbot-project/loadbot/bots/exec/internal/preload"
	"github.com/loadbot-project/loadbot/bots/exec/internal/vclock"
	"github.com/loadbot-project/loadbot/internal/base/splitmix"
	"github.com/loadbot-project/loadbot/internal/base/trace"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// gate is shared by all runs of this process, such as those of a sweep.
var gate vclock.Gate

// checkVirtual tells why a program cannot run on the virtual clock.
func checkVirtual(p *program) error {
	if err := preload.Inspect(p.path); err != nil {
		return fmt.Errorf("%s %w", units.Printable(p.path), err)
	}
	return vclock.Available()
}

// startVirtualServers gives each of this shard's servers a runner, and runs them until they are ready.
func (g *game) startVirtualServers(ctx context.Context) (_ []*server, err error) {
	if g.leaveGate, err = gate.Enter(ctx, g.crowd()); err != nil {
		return nil, err
	}
	free, err := g.freeAddresses()
	if err != nil {
		return nil, err
	}
	pool := vclock.NewPool(g.run.Workers - len(free)) // The engine has a worker for each server.
	var starting errgroup.Group
	starting.SetLimit(g.run.Workers)
	started := make([]*server, len(free))
	for i, number := range g.run.Used {
		r := newVirtualRunner(g, pool, splitmix.Nth(g.run.Seed, uint64(number)), ctx.Done())
		r.trace = trace.From(ctx)
		r.trace.AddPort(int(free[i].Port()))
		g.schedulers[number] = r
		starting.Go(func() error {
			started[i] = g.startServer(r, number, free[i])
			started[i].scheduler = r
			return r.awaitServer(ctx, started[i])
		})
	}
	return started, starting.Wait()
}

// crowd counts this shard's share of the run's processes, whichever game's they are.
func (g *game) crowd() vclock.Crowd {
	c := vclock.Crowd{Servers: len(g.run.Used)}
	for _, command := range g.run.Commands {
		c.Clients, c.Alone = c.Clients+command.Clients*c.Servers/g.run.Servers, c.Alone || command.Exclusive
	}
	return c
}

// awaitServer moves the programs' clock on, and not the run's, until the server is ready.
func (r *virtualRunner) awaitServer(ctx context.Context, s *server) error {
	r.Resume()
	defer r.Pause()
	for ; ctx.Err() == nil; r.lead += portPoll {
		if err := r.runUntil(r.lead); err != nil {
			return err
		}
		switch {
		case s.finished.Load():
			return s.withLastLines(s.errExited())
		case s.isReady():
			s.ready.Store(true)
			return nil
		case r.lead > r.game.options.ReadyTimeout:
			return s.withLastLines(s.errNotReady())
		}
	}
	return ctx.Err()
}
