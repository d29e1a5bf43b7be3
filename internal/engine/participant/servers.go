package participant

import (
	"context"
	"errors"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// Servers are where all of a run's bots play: hosted by the engine, started by
// a game, or remote.
type Servers interface {
	// Fit tells the plan how many they are, and what they take. It starts nothing.
	// Its error reads on from "driver NAME".
	Fit(*Plan) error
	// Start returns when those of Run.Used are ready. The Stop of their game ends them.
	Start(context.Context, Run) (Fleet, error)
}

// A Fleet is servers that are ready.
type Fleet struct {
	// Servers holds this shard's, by number.
	Servers map[int]*Server
	// NewMatch, unless nil, has the engine host a server for each match in their place.
	NewMatch func(number int, config driver.MatchConfig) driver.Match
	// Network, unless nil, takes the place of the plan's transport.
	Network func(transport.Clock) transport.Network
	// Ticks is nil unless their ticks are timed.
	Ticks *probe.Ticks
}

// Started reports whether the run has started any of the servers.
func (f Fleet) Started() bool {
	for _, server := range f.Servers {
		if server.Process != nil {
			return true
		}
	}
	return false
}

// A Server is one that bots play on.
type Server struct {
	// Address is its HOST:PORT, which the run looks up as Target.
	Address string
	Target  *path.Target
	// Process is nil unless the run has started it.
	Process Process
	// Scheduler is nil unless the plan is Scheduled.
	Scheduler Scheduler
}

// A Process is a server that the run has started. Its methods may be called from any goroutine.
type Process interface {
	// PID is 0 for a server in this process, and on the virtual clock.
	PID() int
	Exited() bool
	// Admit comes before each life of a bot that plays on it. Unless it is nil,
	// collect records what the server has said of the bot, on the bot's goroutine.
	Admit(bot int, recorder metric.Recorder, life Life) (collect func())
}

// A Scheduler runs a server, and those of its clients that are programs, on the virtual
// clock. It is like a driver.Match whose packets go by real sockets, which are polled
// after each Advance. The server's bots may change its Deadline.
type Scheduler interface {
	// Begin hands over the clock of the match.
	Begin(now func() time.Duration)
	// Resume and Pause enclose the calls of Advance that one goroutine makes in a row.
	Resume()
	Pause()
	Deadline() time.Duration
	Advance(now time.Duration)
	// Close may be called more than once.
	Close(now time.Duration)
}

// remote servers are the profile's targets or, without any, wherever each bot is led.
type remote struct{}

func (remote) Fit(plan *Plan) error {
	if !plan.Matchmade {
		plan.Servers, plan.ServerNames = len(plan.Targets), plan.Targets
	}
	plan.FindsServers = plan.Servers == 0
	if plan.Virtual && len(plan.Targets) > 0 {
		return errors.New("plays a target, which runs on the real clock, and whose side of a run is unknown")
	}
	return nil
}

func (remote) Start(_ context.Context, run Run) (Fleet, error) {
	fleet := Fleet{Servers: map[int]*Server{}}
	for _, number := range run.Used {
		fleet.Servers[number] = &Server{Address: run.Targets[number]}
	}
	return fleet, nil
}

// hosted servers are matches that are cores, which the engine drives.
type hosted struct {
	server  driver.Server
	systems []string
}

func (hosted) Fit(plan *Plan) error {
	plan.MatchSize, plan.BotsPerServer, plan.OpensMatches = plan.Server.MatchSize, plan.Server.MatchSize, true
	plan.Servers, plan.FilesPerMatch, plan.InProcess = (plan.Bots+plan.MatchSize-1)/plan.MatchSize, 1, true
	return nil
}

func (h hosted) Start(_ context.Context, run Run) (fleet Fleet, _ error) {
	if !run.Virtual {
		fleet.Ticks = run.TimeTicks(h.systems)
	}
	fleet.NewMatch = func(number int, config driver.MatchConfig) driver.Match {
		if fleet.Ticks != nil {
			config.Probe = fleet.Ticks.Probe(number)
		}
		return h.server.NewMatch(config)
	}
	return fleet, nil
}
