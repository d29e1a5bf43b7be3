// Package script plays bots that are written in TypeScript or JavaScript.
//
// Each life of a bot has a JavaScript runtime of its own, and is a core: its
// time, its chance and its sockets all come from the run.
package script

import (
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strconv"

	"github.com/dop251/goja"

	"github.com/loadbot-project/loadbot/bots"
	"github.com/loadbot-project/loadbot/bots/internal/declare"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

// Driver is the driver named script.
var Driver driver.Driver = scriptDriver{}

type scriptDriver struct{}

// allFields is what a script's snapshots may have. Only the run shows which they do.
const allFields = bots.Queued | bots.Repeated | bots.QueueDelay

type options struct {
	Script        string                    `key:"script" help:"The bot's file, in TypeScript or JavaScript. A group may have its own."`
	Vars          map[string]string         `key:"vars" help:"Settings for the script, which gets them as bot.vars. The tune and hunt commands can vary them."`
	Metrics       []string                  `key:"metrics" help:"The standard metrics that the script reports, beside those of bot.predict."`
	CustomMetrics map[string]declare.Custom `key:"custom_metrics" help:"The script's own metrics, by name."`
	Schema        declare.Schema            `key:"schema" help:"The names that behaviours use for the game's buttons, stats and events."`
}

// A group is bots that run the same script.
type group struct {
	driver.Group
	program *goja.Program
	vars    map[string]string
}

func (scriptDriver) Name() string { return "script" }

func (d scriptDriver) Prepare(settings driver.Settings) (driver.Game, error) {
	g := &game{groups: map[string]*group{}, options: options{Schema: declare.DefaultSchema()}, catalogue: declare.NewMetrics(allFields.Metrics())}
	err := settings.Options.Decode(&g.options)
	if err != nil {
		return nil, err
	}
	if g.schema, err = g.options.Schema.Check(d.Name()); err != nil {
		return nil, err
	}
	if err := g.catalogue.Add(g.options.Metrics, g.options.CustomMetrics); err != nil {
		return nil, err
	}
	programs := map[string]*goja.Program{}
	for _, given := range settings.Run.Groups {
		if err := allFields.Check(given); err != nil {
			return nil, err
		}
		if err := g.addGroup(given, settings.Dir, programs); err != nil {
			if _, placed := errors.AsType[config.Faults](err); given.Options != nil && !placed {
				err = &config.GroupError{Group: given.Name, Err: err}
			}
			return nil, err
		}
	}
	return &participant.Game{Game: g, Clients: g, Streams: true}, g.catalogue.CheckBases()
}

// addGroup compiles the group's script, unless programs has it.
func (g *game) addGroup(given driver.Group, dir string, programs map[string]*goja.Program) (err error) {
	o := g.options
	if given.Options != nil {
		o = options{Schema: declare.DefaultSchema()}
		if err := given.Options.Decode(&o); err != nil {
			return err
		}
		if err := g.catalogue.Add(o.Metrics, o.CustomMetrics); err != nil {
			return err
		}
	}
	switch {
	case !reflect.DeepEqual(o.Schema, g.options.Schema):
		return errors.New("options.schema: all groups share it: set it in the profile's own options")
	case o.Script == "":
		return errors.New("options.script: name the bot's file, such as bot.ts; `loadbot init --driver script` writes one")
	case programs[o.Script] == nil:
		if programs[o.Script], err = compile(dir, o.Script); err != nil {
			return err
		}
	}
	g.groups[given.Name] = &group{Group: given, program: programs[o.Script], vars: o.Vars}
	return nil
}

// typed gives a script the number or the truth value that a var spells. A number that would lose digits stays text.
func typed(text string) any {
	if text == "true" || text == "false" {
		return text == "true"
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil && json.Valid([]byte(text)) && math.Abs(n) < 1<<53 {
		return n
	}
	return text
}
