// Package driver is what a game implements to be tested by loadbot.
//
// A Driver brings a game's bots and, if it can, its server. Both are cores:
// state machines that take packets and the time, and give packets and their
// next deadline. A core owns no clock, socket, goroutine or global random
// source, so the same code runs on the real clock and on the virtual one.
// Its methods are called from one goroutine at a time.
//
// Every time is a time.Duration since the start of the run.
package driver

import (
	"math"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
)

// Never is the deadline of a core that has nothing to do.
const Never time.Duration = math.MaxInt64

// A Driver teaches loadbot one game's protocol.
type Driver interface {
	// Name is the value of the profile's driver key that selects it.
	Name() string
	// Prepare checks the settings of one run and returns the game as they
	// shape it. It starts nothing and sends nothing. An error that begins with
	// a key, as in "options.speed: …", is shown with that key's file and line.
	Prepare(Settings) (Game, error)
}

// Settings is what a profile says to a driver.
type Settings struct {
	Options Options
	// Server applies to the game's own server. Bots that test a target must
	// learn such things from the target.
	Server ServerSettings
	// Dir is the folder that paths in the profile are relative to.
	Dir string
	Run Run
}

// Run tells a driver who will play, and where they may go.
type Run struct {
	// Groups are those that the driver plays, in the profile's order.
	Groups []Group
	// Allows reports whether a bot may go to a HOST:PORT that it learns while
	// it runs. One that may not has Failed, with the reason TargetNotAllowed.
	Allows func(address string) bool
}

// A Group is a number of bots that are set up alike.
type Group struct {
	Name string
	// Its bots have the numbers from First on. Bots counts those of all shards.
	First, Bots int
	// Options is the group's own options over the profile's, key by key. It is
	// nil if the group has none of its own.
	Options Options
	// Client is its client block, and Changed lists the keys of that, such as client.pacer, that differ from the defaults.
	Client  ClientSettings
	Changed []string
}

// Options is the profile's options block.
type Options interface {
	// Decode fills the struct that into points to, whose values on entry are
	// the defaults. A field's `key` tag names it in the profile and its
	// `help` tag describes it. Its types and further tags (default, min, max
	// and choices) are those of plugins.Define: bool, int, float64, string,
	// time.Duration, and pointers, slices, string-keyed maps and structs of those.
	// Unknown keys and bad values are errors that name their place.
	Decode(into any) error
}

// A Game makes the cores of one run. Its methods may be called from several
// goroutines at once. It may also implement Server.
type Game interface {
	Schema() play.Schema
	// Metrics lists what the game's bots record.
	Metrics() metric.Set
	NewBot(BotConfig) Bot
}

// Selective is a Game that has no use for some of a profile's settings. The
// tester warns of those that are set in vain.
type Selective interface {
	// Unused tells why a key does nothing for the named group, which has these
	// client settings, or returns "" if it does something. The key is behaviour,
	// or one under client or server, such as client.buffer_decay.
	Unused(key, group string, client ClientSettings) (why string)
}
