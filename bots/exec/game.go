package exec

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

// processFiles is what a process holds open: its pipes, its log and its watchdog.
const processFiles = 7

// A game is a profile's programs. It plays one run at a time.
type game struct {
	participant.Cores
	options   options
	protocol  protocol
	groups    []*group
	server    *program // nil unless the profile names one
	catalogue *catalogue
	schema    play.Schema
	*session
}

// A session is what one run makes and learns. Start begins a new one.
type session struct {
	run      participant.Run
	realtime *realtimeRunner
	// schedulers has one for each server on the virtual clock, and is empty on the real one.
	schedulers map[int]scheduler
	// leaveGate, unless nil, makes room for the programs of another run.
	leaveGate func()
	notes     notes
	directory directory
	coverage  coverage

	mu      sync.Mutex
	servers map[int]*server
	// clients holds the newest process for each block of bots, by the block's first number.
	clients map[int]*client
}

func (g *game) Schema() play.Schema { return g.schema }

func (g *game) Metrics() metric.Set { return g.catalogue.set }

func (g *game) Unused(key, name string, _ driver.ClientSettings) string {
	switch key {
	case "client.timeout", "server.tick", "server.match_size":
		return ""
	case "behaviour":
		if slices.ContainsFunc(g.groups, func(gr *group) bool { return gr.name == name && gr.options.Plans }) {
			return ""
		}
		return "a client follows a behaviour only with options.plans; to choose among its own, pass it a value with options.vars"
	}
	leaf := key[strings.LastIndexByte(key, '.')+1:]
	return fmt.Sprintf("the netcode is your programs' own; pass them a value with options.vars.%s, which is {var.%[1]s} in a command", leaf)
}

// Warnings tells of a group's vars that seem to be meant for the server, which does not get them.
func (g *game) Warnings() (warnings []string) {
	if g.server == nil {
		return nil
	}
	for _, gr := range g.groups {
		for _, name := range slices.Sorted(maps.Keys(gr.options.Vars)) {
			placeholder := []string{varPrefix + name}
			_, ofServer := g.server.uses(placeholder)
			if _, ofClient := gr.client.uses(placeholder); ofServer && !ofClient && gr.options.Vars[name] != g.options.Vars[name] {
				warnings = append(warnings, fmt.Sprintf("groups.%s.options.vars.%s does not reach the server, which all groups share: "+
					"to compare its settings, use `loadbot tune --vary options.vars.%[2]s=…`", units.Printable(gr.name), name))
			}
		}
	}
	return warnings
}

func (g *game) Check(shape participant.Shape) (participant.Needs, error) {
	needs := participant.Needs{Programs: true, UDP: true, Unlinked: !g.protocol.linked(), BotsPerServer: g.options.BotsPerServer}
	needs.Streams = g.protocol.linked()
	// A shard must have all of a server's bots, and should have all of a process's.
	if needs.MatchSize = needs.BotsPerServer; needs.MatchSize == 0 && g.groups[0].holdsMany() {
		needs.MatchSize = g.groups[0].options.BotsPerProcess
	}
	for _, gr := range g.groups {
		if err := gr.checkLogins(shape); err != nil {
			return needs, err
		}
		if name, used := gr.client.uses(addressPlaceholders); used && needs.Unlinked && g.server == nil && len(shape.Targets) == 0 && !shape.Matchmade {
			return needs, fmt.Errorf("has no {%s} to give, with no link and no server: give a target, or options.server to start one", name)
		}
		needs.FilesPerBot = max(needs.FilesPerBot, 2+(processFiles-1)/gr.options.BotsPerProcess)
	}
	if needs.Streams {
		needs.FilesPerBot += streamFiles
	}
	if g.server != nil {
		needs.Servers = participant.Started
	}

	switch servers := g.serverOf(shape.Bots-1) + 1; {
	case shape.Virtual:
		needs.MatchSize, needs.Scheduled = cmp.Or(needs.BotsPerServer, shape.Bots), true
		if err := g.checkVirtual(); err != nil {
			return needs, fmt.Errorf("cannot use the virtual clock: %w; use --clock real", err)
		}
	case g.server != nil && len(shape.Targets) > 0 && len(shape.Targets) != servers:
		return needs, fmt.Errorf("starts %d of options.server, and the targets are where they will listen, but there are %d: give as many, or none",
			servers, len(shape.Targets))
	}
	return needs, nil
}

func (g *game) Start(ctx context.Context, run participant.Run) ([]string, error) {
	g.session = &session{run: run, realtime: newRealtimeRunner(ctx, run.Now), schedulers: map[int]scheduler{}, servers: map[int]*server{}, clients: map[int]*client{}}
	if g.server == nil {
		return nil, nil
	}
	start := g.startServers
	if run.Virtual {
		start = g.startVirtualServers
	}
	addresses, err := start(ctx)
	if err != nil {
		return nil, fmt.Errorf("options.server: %w", err)
	}
	return addresses, nil
}

// runnerFor returns what runs the client of this bot.
func (g *game) runnerFor(bot int) runner {
	if g.run.Virtual {
		return g.schedulers[g.serverOf(bot)]
	}
	return g.realtime
}

// On the virtual clock, a match is the bots of one server.
func (g *game) Scheduler(match int) participant.Scheduler { return g.schedulers[match] }

func (g *game) groupOf(bot int) *group {
	return g.groups[sort.Search(len(g.groups)-1, func(i int) bool { return g.groups[i].end > bot })]
}

// serverOf numbers the server that is started for a bot.
func (g *game) serverOf(bot int) int {
	if each := g.options.BotsPerServer; each > 0 {
		return bot / each
	}
	return 0
}

// blockOf returns the first of the bots that share a process with this one. They
// are neighbours, in one group and on one server.
func (g *game) blockOf(bot int) int {
	gr := g.groupOf(bot)
	first := max(gr.first, g.serverOf(bot)*g.options.BotsPerServer)
	return bot - (bot-first)%gr.options.BotsPerProcess
}

func (g *game) Stop() participant.Findings {
	if g.session == nil {
		return participant.Findings{}
	}
	g.realtime.stopAll()
	for _, s := range g.schedulers {
		s.Close(0)
	}
	if g.leaveGate != nil {
		g.leaveGate()
	}
	g.directory.flush()
	return g.findings()
}
