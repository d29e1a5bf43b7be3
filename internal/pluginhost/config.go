// Package pluginhost opens the behaviours of a run, in this process or in
// plugins, and carries bots' views to them and their plans back.
package pluginhost

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
	"github.com/loadbot-project/loadbot/internal/units"
	"github.com/loadbot-project/loadbot/plugins/builtin"
)

// Value is a tree of parameters as the user wrote it.
type Value = behaviour.Value

// The shapes of a Value.
const (
	Null   = behaviour.Null
	Scalar = behaviour.Scalar
	List   = behaviour.List
	Map    = behaviour.Map
)

// Config is what a run needs of its behaviours.
type Config struct {
	Schema play.Schema
	// Tick is the profile's tick, by which parameters are checked.
	Tick       time.Duration
	Behaviours []Behaviour
	// RealClock makes batches go out by themselves. Without it they wait for
	// Batcher.Exchange.
	RealClock bool
	// Log, unless nil, takes all that plugins print.
	Log io.Writer
}

// Behaviour is one group's choice of behaviour.
type Behaviour struct {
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
	Params Value
	// Pos is where the user chose it, such as "profile.yaml:12".
	Pos string
}

// Check finds the mistakes that can be found without starting a plugin.
func Check(cfg Config) error {
	for _, b := range cfg.Behaviours {
		if len(b.Command) == 0 {
			if _, err := b.prepareBuiltin(cfg); err != nil {
				return err
			}
		}
	}
	return nil
}

// Builtins describes the behaviours that ship.
func Builtins() []behaviour.Description {
	var all []behaviour.Description
	for _, definition := range builtin.All() {
		all = append(all, behaviour.Definition(definition).Describe())
	}
	return all
}

func (b Behaviour) prepareBuiltin(cfg Config) (behaviour.Factory, error) {
	i, err := find(b.Name, Builtins())
	if err != nil {
		return nil, at(b.Pos, fmt.Errorf("unknown behaviour %s: %w", units.Quote(b.Name), err))
	}
	factory, err := behaviour.Definition(builtin.All()[i]).Prepare(cfg.Schema, b.Params, cfg.Tick)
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
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	if match, ok := units.Match(name, names); ok {
		return slices.Index(names, match), nil
	}
	return 0, errors.New(units.Suggest(name, names))
}

// refused says why the behaviour cannot be used, at the line of the culprit.
func (b Behaviour) refused(err error) error {
	pos := b.Pos
	if blamed, ok := errors.AsType[*behaviour.ParamError](err); ok {
		if exact := b.Params.Locate(blamed.Path); exact != "" {
			pos = exact
		}
	}
	return at(pos, fmt.Errorf("behaviour %s: %w", units.Printable(b.Name), err))
}

func at(pos string, err error) error {
	if pos == "" {
		return err
	}
	return fmt.Errorf("%s: %w", pos, err)
}
