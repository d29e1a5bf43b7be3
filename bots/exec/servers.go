package exec

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// servers are the processes of options.server, on which the bots of any driver may play.
type servers struct{ *game }

func (g servers) Fit(plan *participant.Plan) error {
	each := g.options.BotsPerServer
	// A shard must have all of a server's bots.
	plan.Servers, plan.BotsPerServer, plan.MatchSize = 1, each, each
	if each > 0 {
		plan.Servers = (plan.Bots + each - 1) / each
	}
	if plan.Virtual {
		plan.MatchSize, plan.Scheduled = cmp.Or(each, plan.Bots), true
	}
	if len(plan.Targets) > 0 && len(plan.Targets) != plan.Servers {
		return fmt.Errorf("starts %d of options.server, and the targets are where they will listen, but there are %d: give as many, or none",
			plan.Servers, len(plan.Targets))
	}
	if err := g.checkClock(plan, g.server); err != nil {
		return err
	}
	command := g.server.describe(g.options.Server, g.options.Env)
	// A target fixes its port.
	command.Exclusive = len(plan.Targets) > 0 || g.server.sharesLog(port, address)
	plan.PlayingWhen = cmp.Or(plan.PlayingWhen, g.options.PlayingWhen)
	plan.Commands = append(plan.Commands, command)
	plan.ServerNames, plan.ServerMetrics, plan.ServersRecord = serverNames(plan), []metric.ID{metric.ServerCPU, metric.ServerMemory}, true
	plan.Unproven = append(plan.Unproven, g.catalogue.Set.Standard...)
	return plan.NeedUDP()
}

// serverNames numbers a fleet, since its ports differ from run to run.
func serverNames(plan *participant.Plan) (names []string) {
	switch {
	case plan.Matchmade:
		return nil
	case plan.Servers == 1:
		return plan.Targets
	}
	for number := range plan.Servers {
		names = append(names, fmt.Sprint("server-", number))
	}
	return names
}

func (g servers) Start(ctx context.Context, run participant.Run) (participant.Fleet, error) {
	fleet, start := participant.Fleet{Servers: map[int]*participant.Server{}}, g.startServers
	if run.Virtual {
		fleet.Network, start = transport.Scheduled, g.startVirtualServers
	}
	started, err := start(ctx)
	if err != nil {
		return fleet, fmt.Errorf("options.server: %w", err)
	}
	for _, s := range started {
		fleet.Servers[s.number] = &participant.Server{Address: s.address.String(), Process: s, Scheduler: s.scheduler}
	}
	return fleet, nil
}

// startServers starts this shard's servers on the real clock, and waits until they are ready.
func (g *game) startServers(ctx context.Context) (started []*server, err error) {
	free, err := g.freeAddresses()
	if err != nil {
		return nil, err
	}
	for i, number := range g.run.Used {
		started = append(started, g.startServer(g.realtime, number, free[i]))
	}
	timeout := time.After(g.options.ReadyTimeout)
	for _, s := range started {
		if err := s.await(ctx, timeout); err != nil {
			s.stop()
			<-s.done
			return nil, s.withLastLines(err)
		}
		s.ready.Store(true)
	}
	return started, nil
}
