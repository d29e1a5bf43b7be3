// Package pluginhost opens the behaviours of a run, in this process or in
// plugins, and carries bots' views to them and their plans back.
package pluginhost

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/behaviour"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/plugins/builtin"
)

// Config is what a run needs of its behaviours.
type Config struct {
	// Tick is the profile's tick, by which parameters are checked.
	Tick       time.Duration
	Behaviours []Behaviour
	// RealClock makes batches go out by themselves. Without it they wait for
	// Batcher.Exchange.
	RealClock bool
	// Log, unless nil, takes all that plugins print.
	Log io.Writer
	// Pool, unless nil, may lend the plugins of an earlier run, and keep them for a later one.
	Pool *Pool
}

// Behaviour is one group's choice of behaviour.
type Behaviour struct {
	// Schema is that of the group's game.
	Schema play.Schema
	// Name may be empty for a plugin that offers one behaviour.
	Name string
	// Command starts a plugin. Without one, Name is a built-in.
	Command []string
	// Process serves a built-in from a child process.
	Process bool
	// Env names further variables that the plugin may see.
	Env []string
	// Dir is where Command runs.
	Dir    string
	Params *config.Value
	// Pos is where the user chose it, such as "profile.yaml:12".
	Pos string
}

// Check finds the mistakes that can be found without starting a plugin.
func Check(cfg Config) error {
	var faults []error
	told := map[string]bool{}
	for group, b := range cfg.Behaviours {
		if len(b.Command) > 0 || cfg.firstLike(group) != group {
			continue
		}
		_, err := b.prepareBuiltin(cfg)
		for _, fault := range behaviour.Faults(err) {
			if text := fault.Error(); !told[text] {
				faults, told[text] = append(faults, fault), true
			}
		}
	}
	return errors.Join(faults...)
}

// firstLike returns the first group with the very same behaviour as this one.
// Many groups may inherit one long script, which is then prepared only once.
func (cfg *Config) firstLike(group int) int {
	for i := range group {
		if reflect.DeepEqual(&cfg.Behaviours[i], &cfg.Behaviours[group]) {
			return i
		}
	}
	return group
}

// Builtins describes the behaviours that ship.
func Builtins() []behaviour.Description {
	var all []behaviour.Description
	for _, definition := range builtin.All() {
		all = append(all, definition.Describe())
	}
	return all
}

func (b Behaviour) prepareBuiltin(cfg Config) (behaviour.Factory, error) {
	i, err := find(b.Name, Builtins())
	if err != nil {
		return nil, at(b.Pos, fmt.Errorf("unknown behaviour %s: %w", units.Quote(b.Name), err))
	}
	factory, err := builtin.All()[i].Prepare(b.Schema, b.Params, cfg.Tick)
	if err != nil {
		return nil, b.refused(err)
	}
	return factory, nil
}

// find returns the index of the named behaviour, or a suggestion as an error.
func find(name string, offered []behaviour.Description) (int, error) {
	names := make([]string, len(offered))
	for i, description := range offered {
		names[i] = description.Name
	}
	if i := config.Index(names, name); i >= 0 {
		return i, nil
	}
	return 0, errors.New(units.Suggest(name, names))
}

// refused says why the behaviour cannot be used, at the line of each culprit.
func (b Behaviour) refused(err error) error {
	const faultsMax = 20
	faults := behaviour.Faults(err)
	if more := len(faults) - faultsMax; more > 1 {
		faults = append(faults[:faultsMax], fmt.Errorf("%d more faults are not shown", more))
	}
	for i, fault := range faults {
		pos := b.Pos
		if blamed, ok := errors.AsType[*behaviour.ParamError](fault); ok {
			pos = cmp.Or(blamed.Pos.String(), b.Params.Locate(blamed.Path).String(), pos)
		}
		faults[i] = at(pos, fmt.Errorf("behaviour %s: %w", units.Printable(b.Name), fault))
	}
	return errors.Join(faults...)
}

func at(pos string, err error) error {
	if pos == "" {
		return err
	}
	return fmt.Errorf("%s: %w", pos, err)
}
