// Package funcs puts ordinary Go under test: a server with goroutines, a ticker
// and sockets, and a client that has the same. Each is a function.
//
// [Driver] makes a driver of them, for loadbot.Main or for package loadbottest,
// which gives them virtual time.
package funcs

import (
	"context"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
)

// A Game is a server, its bots, or both.
type Game struct {
	// Serve runs the server until ctx ends. The bots start once it has opened a
	// socket. If it returns sooner, they are dropped.
	Serve func(ctx context.Context, server *Server) error
	// Systems names the parts of the server's tick, for [Ticks.Enter].
	Systems []string

	// Play is one life of a bot. It calls [Bot.Joined] once it is in the game, and
	// returns when ctx ends. If it returns sooner, the bot has failed or been dropped.
	// Its error is then counted as the cause, so the text should not vary from bot to bot.
	Play func(ctx context.Context, bot *Bot) error
	// Streams says that the bots dial TCP, so that their links' figures are kept.
	Streams bool

	// Cores, unless nil, stands in for the function that is left out: with its
	// bots, or with its matches. Its schema and metrics are the defaults.
	Cores driver.Game
	// Schema names what behaviours see and do. Left out, it is a plane with players on it.
	Schema play.Schema
	// Metrics lists what the functions record.
	Metrics metric.Set
	// Keys lists the profile's client and server keys that the functions read, such as client.window, or a whole
	// block, as client. Setting another draws a warning. With Cores, its own word on the keys stands instead.
	Keys []string
}

// Driver returns the driver that a profile selects by name. Prepare is called
// for each run, and starts nothing. Unless it decodes the options, there may be none.
func Driver(name string, prepare func(driver.Settings) (Game, error)) driver.Driver {
	return funcDriver{name, prepare}
}

type funcDriver struct {
	name    string
	prepare func(driver.Settings) (Game, error)
}

func (d funcDriver) Name() string { return d.name }

func (d funcDriver) Prepare(settings driver.Settings) (driver.Game, error) {
	options := &watchedOptions{Options: settings.Options}
	settings.Options = options
	spec, err := d.prepare(settings)
	if err == nil && !options.decoded {
		err = options.Decode(&struct{}{})
	}
	if err != nil {
		return nil, err
	}
	return newGame(d.name, spec, settings)
}

// watchedOptions tells whether anybody has looked for unknown keys.
type watchedOptions struct {
	driver.Options
	decoded bool
}

func (o *watchedOptions) Decode(into any) error {
	o.decoded = true
	return o.Options.Decode(into)
}
