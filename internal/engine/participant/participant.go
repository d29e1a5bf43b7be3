// Package participant is a game as the engine sees it, whether its bots are
// cores, goroutines or programs. Each is a driver.Bot: a thing with a deadline,
// which the engine wakes and carries packets for.
//
// Our own drivers that need more than package driver offers implement Game.
// Of adapts all others, so that nobody else asks which kind a game is.
package participant

import (
	"context"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/result"
)

// A Game makes the participants of one run.
type Game interface {
	driver.Game
	// Check tells what a run of this shape takes, or why it cannot be done. The
	// error reads on from "driver NAME". Check starts nothing.
	Check(Shape) (Needs, error)
	// Warnings tells of settings that the game takes otherwise than the user may think.
	Warnings() []string
	// Start comes before the first participant is made. If Needs.Servers is
	// Started, it returns the HOST:PORT of each of Run.Servers.
	Start(context.Context, Run) (addresses []string, err error)
	// NewParticipant takes the place of NewBot.
	NewParticipant(driver.BotConfig, Life) driver.Bot
	// Host makes the match with this number, if Needs.Servers is Hosted.
	Host(number int, config driver.MatchConfig) (driver.Match, error)
	// Scheduler returns that of a match, if Needs.Scheduled.
	Scheduler(match int) Scheduler
	// Systems names the parts of a hosted match's tick, if it has any.
	Systems() []string
	// Stop ends all that Start and the participants began, even if Start failed.
	Stop() Findings
}

// A Commander is a Game that can tell which programs it would start.
type Commander interface {
	Commands() []Command
}

// A Command is a program with its arguments, and its environment's entries: NAME or NAME=VALUE.
type Command struct{ Words, Env []string }

// A Scheduler runs the programs of one match on the virtual clock. It is like a
// driver.Match whose packets go by real sockets, which are polled after each Advance.
// The match's bots may change its Deadline.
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

// Shape is what a profile asks of a game.
type Shape struct {
	Virtual bool
	// UDP says that the transport is the machine's own network.
	UDP bool
	// Targets lists the profile's, if any.
	Targets []string
	Bots    int
	// Matchmade says that each bot's setup names its server.
	Matchmade bool
	// Columns and Saved name what will be in each bot's Data and Saved.
	Columns, Saved []string
}

// Servers says whom the bots play against.
type Servers uint8

// The kinds of server.
const (
	// Elsewhere is the profile's targets or, without any, wherever each bot leads its own path.
	Elsewhere Servers = iota
	// Hosted servers are matches, which the engine drives.
	Hosted
	// Started servers are the game's to start and stop, and have addresses of their own.
	Started
)

// Needs is what a game needs of a run.
type Needs struct {
	Servers Servers
	// BotsPerServer, above 0, makes a fleet of Started servers.
	BotsPerServer int
	// MatchSize, above 0, is how many bots share a worker, a shard and a Hosted
	// server, in place of server.match_size.
	MatchSize int
	// Programs says that the game runs other programs, which a container image
	// must hold, and whose cost loadbot cannot foresee.
	Programs bool
	// Scheduled says that the game runs its Started servers and its clients on the virtual clock.
	Scheduled bool
	// InProcess says that the Started server runs in this process, on vnet or on
	// the machine's own network, and times its ticks.
	InProcess bool
	// Goroutines says that a run cannot be repeated exactly. Its virtual clock is
	// that of a synctest bubble, which the engine takes for the real one.
	Goroutines bool
	// UDP says that only the machine's own network will do.
	UDP bool
	// Unlinked says that the bots reach their servers by themselves, so that no network applies.
	Unlinked bool
	// Streams says that the bots open connections through their paths.
	Streams bool
	// FilesPerBot is what a bot holds open beside its path's socket.
	FilesPerBot int
}

// Run is what a game is given to start.
type Run struct {
	Shape
	Seed uint64
	// Servers numbers the Started servers that this shard's bots play on.
	Servers []int
	// Now tells the real clock's time, which is 0 until the first bot starts.
	Now func() time.Duration
	// Recorder takes samples that belong to no bot, from any goroutine.
	Recorder metric.Recorder
	// RecorderIn returns such a recorder whose samples also count for a group,
	// unless that is "", and for one of the game's own servers, if it has several.
	RecorderIn func(group string, server int) metric.Recorder
	// Find looks up a server that a client has named, if the profile allows it.
	// It may block, and be called from any goroutine.
	Find func(ctx context.Context, name string) (*path.Target, error)
	// An InProcess server listens at Listen under serve. Otherwise it may call
	// UseNetwork within Start, to have the bots' sockets opened beside its own.
	Listen     string
	UseNetwork func(transport.Network)
	Profiler   *probe.Profiler
	Ticks      *probe.Ticks
	// Watch tells the process of a Started server, from within Start.
	Watch func(server, pid int)
	// Abort ends the run and makes it invalid, from any goroutine.
	Abort func(error)
}

// Life is what a participant has beside its driver.BotConfig.
type Life struct {
	// Group is the name of the bot's.
	Group string
	// Path may be used within the bot's own methods.
	Path *path.Path
	// Wake has Advance called as soon as possible. On the real clock it may be
	// called from any goroutine, and on the virtual one from the methods of the
	// bot's match and of its other bots.
	Wake func()
}

// Findings is what a game has to say at the end.
type Findings struct {
	// Notes tell the user such things as the last lines of a client that died.
	Notes []string
	// Evidence tells which metrics' figures prove nothing.
	Evidence result.Evidence
}
