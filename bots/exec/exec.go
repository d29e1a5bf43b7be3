// Package exec tests a game through its own headless client, written in any
// language. Each bot talks to a loopback socket, behind which lies the bot's
// impaired link, and the programs print its samples as lines of text.
package exec

// A process is one running program: a client, which holds one bot or many, or a
// server. Its runner starts it and moves its input and output, and its
// transcript reads that output. A bot is the engine's side of one life: it owns
// an endpoint, to which the client sends, and judges how the client fares.

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

// Driver is the driver named exec.
var Driver driver.Driver = execDriver{}

type execDriver struct{}

func (execDriver) Name() string { return "exec" }

func (execDriver) Prepare(settings driver.Settings) (driver.Game, error) {
	opts, err := decodeOptions(settings.Options)
	if err != nil {
		return nil, err
	}
	g := &game{options: opts, catalogue: newCatalogue()}
	if g.protocol, err = findProtocol(opts.Protocol); err != nil {
		return nil, err
	}
	if g.schema, err = opts.Schema.Check(Driver.Name()); err != nil {
		return nil, err
	}
	if err := g.catalogue.declare(opts.Metrics, opts.CustomMetrics); err != nil {
		return nil, err
	}
	if err := g.prepareGroups(settings); err != nil {
		return nil, err
	}
	if len(opts.Server) > 0 {
		if g.server, err = g.newProgram("server", opts.Server, opts, settings.Dir, serverPlaceholders); err != nil {
			return nil, err
		}
		if err := g.server.setLog("server_log", opts.ServerLog); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(g.checkLogs(), g.catalogue.CheckBases(), g.checkMayBeZero()); err != nil {
		return nil, err
	}
	resolved := &participant.Game{
		Game: g, Clients: g, Unused: g.unused, Warnings: g.warnings(), NewLogReader: g.newLogReader,
		Unlinked: !g.protocol.linked(), Streams: g.protocol.linked(),
	}
	if g.server != nil {
		resolved.Program = servers{g}
	}
	return resolved, nil
}

// ServerKeys makes the driver a participant.Starter.
func (execDriver) ServerKeys() (keys []string) {
	for field := range reflect.TypeFor[options]().Fields() {
		if _, ofClient := field.Tag.Lookup("client"); !ofClient {
			keys = append(keys, field.Tag.Get("key"))
		}
	}
	return keys
}

// A group is bots that run the same client.
type group struct {
	name string
	// Its bots have the numbers from first to just before end.
	first, end int
	options    options
	client     *program
}

func (g *game) prepareGroups(settings driver.Settings) error {
	for _, given := range settings.Run.Groups {
		gr := &group{name: given.Name, first: given.First, end: given.First + given.Bots, options: g.options}
		if err := g.prepareGroup(gr, given.Options, settings.Dir); err != nil {
			if _, placed := errors.AsType[config.Faults](err); given.Options != nil && !placed {
				err = &config.GroupError{Group: given.Name, Err: err}
			}
			return err
		}
		g.groups = append(g.groups, gr)
	}
	return nil
}

func (g *game) prepareGroup(gr *group, own driver.Options, dir string) (err error) {
	if own != nil {
		if gr.options, err = decodeOptions(own); err != nil {
			return err
		}
		if err := gr.options.checkSharedWith(g.options); err != nil {
			return err
		}
		if err := g.catalogue.declare(gr.options.Metrics, gr.options.CustomMetrics); err != nil {
			return err
		}
	}
	if len(gr.options.Command) == 0 {
		return errors.New(`options.command: name the client to start, such as [./client, "{address}"]`)
	}
	if gr.client, err = g.newProgram("command", gr.options.Command, gr.options, dir, clientPlaceholders); err != nil {
		return err
	}
	if err := gr.client.setLog("log", gr.options.Log); err != nil {
		return err
	}
	if name, used := gr.client.uses(addressPlaceholders); used && gr.holdsMany() {
		return fmt.Errorf(`options.command: {%s} is one bot's, and a process holds %d: leave it out, and read each bot's address from its "start" line`,
			name, gr.options.BotsPerProcess)
	}
	return nil
}

// holdsMany reports whether the group's clients are told of their bots on standard input.
func (gr *group) holdsMany() bool { return gr.options.BotsPerProcess > 1 }
