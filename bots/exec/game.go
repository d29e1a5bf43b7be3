package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

// processFiles is what a process holds open: its pipes, its log and its watchdog.
const processFiles = 7

// A game is the programs of one block of options: the clients of some groups, a
// server, or both. It plays one run at a time.
type game struct {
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
	// schedulers holds those that run its programs on the virtual clock: their servers'.
	schedulers map[int]scheduler
	// leaveGate, unless nil, makes room for the programs of another run.
	leaveGate func()
	notes     notes
	directory participant.Directory
	coverage  coverage
	reaches   map[*group]*reach

	serverCrashed atomic.Bool

	mu sync.Mutex
	// clients holds the newest process for each block of bots, by the block's first number.
	clients map[int]*client
	// lives holds, on the virtual clock, each block's bots by number. Those of a block belong to its server's goroutine.
	lives map[int]map[int]*bot
}

func (g *game) Schema() play.Schema { return g.schema }

func (g *game) Metrics() metric.Set { return g.catalogue.Set }

func (*game) NewBot(driver.BotConfig) driver.Bot {
	panic("exec: a game of programs cannot be wrapped, which would hide its bots' paths from it")
}

func (g *game) unused(key, name string, _ driver.ClientSettings) string {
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

// warnings tells of a group's vars that seem to be meant for the server, which does not get them.
func (g *game) warnings() (warnings []string) {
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

// Fit adds the clients to the plan.
func (g *game) Fit(plan *participant.Plan) error {
	// A shard should have all of a process's bots.
	if plan.MatchSize == 0 && g.groups[0].holdsMany() {
		plan.MatchSize = g.groups[0].options.BotsPerProcess
	}
	for _, gr := range g.groups {
		if err := g.fitGroup(plan, gr); err != nil {
			return err
		}
	}
	plan.PlayingWhen = cmp.Or(plan.PlayingWhen, g.options.PlayingWhen)
	plan.Unproven = append(plan.Unproven, g.catalogue.Set.Standard...)
	return plan.NeedUDP()
}

func (g *game) fitGroup(plan *participant.Plan, gr *group) error {
	if err := gr.checkLogins(plan.Shape); err != nil {
		return err
	}
	if name, used := gr.client.uses(addressPlaceholders); used && !g.protocol.linked() && plan.Servers == 0 && !plan.Matchmade {
		return fmt.Errorf("has no {%s} to give, with no link and no server: give a target, or options.server to start one", name)
	}
	if err := cmp.Or(g.checkClock(plan, gr.client), gr.checkLinks()); err != nil {
		return err
	}
	files := 2 + (processFiles+routerFiles-1)/gr.options.BotsPerProcess
	if g.protocol.linked() {
		files += streamFiles
	}
	if plan.Virtual {
		files += gatewayFiles
	}
	plan.FilesPerBot = max(plan.FilesPerBot, files)
	if gr.end > gr.first {
		command := gr.client.describe(gr.options.Command, gr.options.Env)
		// Two runs would read each other's lines from a log.
		command.Clients, command.Exclusive = (gr.end-gr.first-1)/gr.options.BotsPerProcess+1, gr.client.sharesLog()
		plan.Commands = append(plan.Commands, command)
	}
	if gr.client.sharesLog(botNumber, seed) {
		plan.CannotGrow[gr.name] = "several clients would share options.log: give each its own, as in logs/client{bot}.log"
	}
	return nil
}

// checkClock tells why a program cannot run on the plan's clock.
func (g *game) checkClock(plan *participant.Plan, p *program) (err error) {
	switch {
	case !plan.Virtual:
		return nil
	case !plan.Scheduled:
		err = errors.New("it must start the server too, and there is no options.server")
	case !g.protocol.linked():
		err = errors.New("with options.protocol none, it would not see what the programs send")
	default:
		err = checkVirtual(p)
	}
	if err != nil {
		return fmt.Errorf("cannot use the virtual clock: %w; use --clock real", err)
	}
	return nil
}

// Start begins a session, in which no program runs yet.
func (g *game) Start(ctx context.Context, run participant.Run) {
	g.session = &session{
		run: run, realtime: newRealtimeRunner(ctx, run.Now), schedulers: map[int]scheduler{},
		clients: map[int]*client{}, lives: map[int]map[int]*bot{},
	}
	g.findReaches(ctx)
}

// runnerFor returns what runs a client: on the virtual clock, that of its server. g.mu must be held.
func (g *game) runnerFor(s *server) runner {
	if !g.run.Virtual {
		return g.realtime
	}
	g.schedulers[s.number] = s.scheduler
	return s.scheduler
}

// groupNamed returns nil unless the group is one of the game's own.
func (g *game) groupNamed(name string) *group {
	for _, gr := range g.groups {
		if gr.name == name {
			return gr
		}
	}
	return nil
}

// blockOf returns the first of the bots that share a process with this one. They
// are neighbours on one server, among those of the group from first on.
func (gr *group) blockOf(bot, first, botsPerServer int) int {
	if botsPerServer > 0 {
		first = max(first, bot-bot%botsPerServer)
	}
	return bot - (bot-first)%gr.options.BotsPerProcess
}

func (g *game) Stop() {
	g.realtime.stopAll()
	for _, s := range g.schedulers {
		s.Close(0)
	}
	if g.leaveGate != nil {
		g.leaveGate()
	}
	g.directory.Flush()
}
