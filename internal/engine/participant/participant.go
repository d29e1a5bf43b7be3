// Package participant is who plays and what serves, as the engine sees them.
//
// A bot may be a core, goroutines or a program. Each is a driver.Bot: a thing
// with a deadline, which the engine wakes and carries packets for. Servers may
// be hosted, started or remote. A Lineup puts the bots of any drivers before one
// set of servers, so that nobody else asks which kind either is.
package participant

import (
	"context"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/result"
)

// A Game is all that a driver's game can do. Our own drivers return one from
// Prepare if they need more than package driver offers.
type Game struct {
	driver.Game
	Clients Clients
	// Servers, unless nil, are the game's own, for a run that names no others.
	Servers Servers
	// Program, unless nil, is options.server. It is started even if there are targets, which are then where it listens.
	Program Servers
	// Gated, unless nil, is the matches that serve runs, and ServesAlone says that it starts Servers in their place.
	Gated       Gated
	ServesAlone bool
	// Systems names the parts of its server's tick, if it has any.
	Systems []string

	// Timeout, above 0, is the default of client.timeout.
	Timeout time.Duration
	// Unused, unless nil, is that of a driver.Selective.
	Unused func(key, group string, client driver.ClientSettings) (why string)
	// Warnings tell of settings that the game takes otherwise than the user may think.
	Warnings []string
	// NewLogReader is nil unless the game takes samples from the lines of a log.
	NewLogReader func() LogReader

	// Unlinked says that the bots reach their servers by themselves, and Streams
	// that they open connections through their paths.
	Unlinked, Streams bool
	// MayBubble is set by a caller who will put a virtual run of goroutines in a synctest bubble.
	MayBubble bool
}

// Gated matches can face strangers.
type Gated interface {
	driver.Server
	driver.Gatekeeper
}

// Of finds out what a driver's game can do.
func Of(game driver.Game) *Game {
	if resolved, ok := game.(*Game); ok {
		return resolved
	}
	g := &Game{Game: game, Clients: cores{game}}
	g.Gated, _ = game.(Gated)
	if profiled, ok := game.(driver.Profiled); ok {
		g.Systems = profiled.Systems()
	}
	if server, ok := game.(driver.Server); ok {
		g.Servers = hosted{server, g.Systems}
	}
	if selective, ok := game.(driver.Selective); ok {
		g.Unused = selective.Unused
	}
	return g
}

// A Starter is the driver that runs options.server, for other drivers too. For
// those it is prepared with only its ServerKeys, and no groups.
type Starter interface {
	driver.Driver
	ServerKeys() []string
}

// Clients are the bots of one game. They play one run at a time.
type Clients interface {
	// Fit adds what the bots take to a plan that the servers have been fitted to, or
	// tells why they cannot play it. The error reads on from "driver NAME".
	Fit(*Plan) error
	// Start comes before any server is started, and before the first bot is made.
	Start(context.Context, Run)
	NewParticipant(driver.BotConfig, Life) driver.Bot
	// Findings may be called from another goroutine while the bots play.
	Findings() Findings
	// Stop ends all that the game has begun, its servers included, even if they failed to start.
	Stop()
}

// Run is what clients and servers are given to start.
type Run struct {
	Plan
	Seed uint64
	// Used numbers the servers that this shard's bots play on.
	Used []int
	// Workers is how many cores the run may use.
	Workers int
	// Now tells the real clock's time, which is 0 until the first bot starts.
	Now func() time.Duration
	// Recorder returns one for samples that belong to no bot, from any goroutine. They
	// also count for a group, unless that is "", and for a server, unless that is -1.
	Recorder func(group string, server int) metric.Recorder
	// Find looks up a server that a client has named, if the profile allows it.
	// It may block, and be called from any goroutine.
	Find func(ctx context.Context, name string) (*path.Target, error)
	// Allows reports whether the profile allows a HOST:PORT, and looks nothing up.
	Allows func(name string) bool
	// Listen is where a server listens under serve.
	Listen   string
	Profiler *probe.Profiler
	// KickOff says that the match on a server, which may be -1, has begun. It may be called again, and from any goroutine.
	KickOff func(server int, at time.Duration)
	// Printed, unless nil, takes each line of a named program, from any goroutine, and does not keep it.
	Printed func(name string, line []byte, forPeople bool)
	// Abort ends the run and makes it invalid, from any goroutine.
	Abort func(error)
}

// TimeTicks starts to sum up the ticks of a server in this process.
func (r *Run) TimeTicks(systems []string) *probe.Ticks {
	return r.Profiler.Watch(probe.Config{Systems: systems, Now: r.Now, From: r.Warmup, Until: r.Duration})
}

// Life is what a participant has beside its driver.BotConfig.
type Life struct {
	// Group is the name of the bot's.
	Group string
	// First is the lowest number from which all bots up to this one are of its group.
	First int
	// Path may be used within the bot's own methods.
	Path *path.Path
	// Process is that of the bot's server, if the run has started one for it.
	Process Process
	// Wake has Advance called as soon as possible. On the real clock it may be
	// called from any goroutine, and on the virtual one from the methods of the
	// bot's match and of its other bots.
	Wake func()
	// Limit tells when the engine will start the life or, after that, have it end, unless something comes between.
	Limit func() time.Duration
	// Starved says that the bot's client has waited for a core for so long, within the last period. It may be called within the bot's own methods.
	Starved func(waited, period time.Duration)
}

// Findings is what a game has to say of the run so far.
type Findings struct {
	// Notes tell the user such things as the last lines of a client that died.
	Notes []string
	// Evidence tells which metrics' figures prove nothing.
	Evidence result.Evidence
	// ByServers names the metrics that the game's servers reported, for the bots of any driver.
	ByServers []string
	// Links is the result's, for bots that are programs.
	Links string
	// ServerCrashed says that a server ended by itself, with an error.
	ServerCrashed bool
}
