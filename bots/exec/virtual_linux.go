package exec

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/loadbot-project/loadbot/bots/exec/internal/vclock"
	"github.com/loadbot-project/loadbot/internal/base/splitmix"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// gate is shared by all runs of this process, such as those of a sweep.
var gate vclock.Gate

// checkVirtual tells why the programs cannot run on the virtual clock.
func (g *game) checkVirtual() error {
	switch {
	case g.server == nil:
		return errors.New("it must start the server too, and there is no options.server")
	case !g.protocol.linked():
		return errors.New("with options.protocol none, it would not see what the programs send")
	}
	programs := []*program{g.server}
	for _, gr := range g.groups {
		programs = append(programs, gr.client)
	}
	for _, p := range programs {
		if err := vclock.Inspect(p.path); err != nil {
			return fmt.Errorf("%s %w", units.Printable(p.path), err)
		}
	}
	return vclock.Available()
}

// startVirtualServers gives each of this shard's servers a runner, and runs them until they are ready.
func (g *game) startVirtualServers(ctx context.Context) (addresses []string, err error) {
	if g.leaveGate, err = gate.Enter(ctx, g.crowd()); err != nil {
		return nil, err
	}
	free, err := g.freeAddresses()
	if err != nil {
		return nil, err
	}
	var starting errgroup.Group
	starting.SetLimit(runtime.GOMAXPROCS(0))
	for i, number := range g.run.Servers {
		r := newVirtualRunner(g, splitmix.Nth(g.run.Seed, uint64(number)), ctx.Done())
		g.schedulers[number], addresses = r, append(addresses, free[i].String())
		starting.Go(func() error { return r.awaitServer(ctx, g.startServer(r, number, free[i])) })
	}
	return addresses, starting.Wait()
}

// crowd counts this shard's processes. Two runs would read each other's lines from a log.
func (g *game) crowd() vclock.Crowd {
	c := vclock.Crowd{Servers: len(g.run.Servers), Alone: g.server.sharesLog(port, address)}
	for bot := range g.run.Bots {
		if _, isOurs := slices.BinarySearch(g.run.Servers, g.serverOf(bot)); isOurs && g.blockOf(bot) == bot {
			c.Clients++
			c.Alone = c.Alone || g.groupOf(bot).client.log != ""
		}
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
