package declare

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// maxNames is the most that a set of buttons or events can hold.
const maxNames = 32

// A Schema is options.schema.
type Schema struct {
	TickRate   float64  `key:"tick_rate" help:"ticks a second, in which the steps of plans are counted"`
	Dimensions []string `key:"dimensions" help:"the axes along which things move: x and y span the ground, and z points up"`
	Buttons    []string `key:"buttons" help:"the buttons that plans may press, such as fire and jump"`
	Stats      []string `key:"stats" help:"the numbers that entities carry, such as health"`
	Events     []string `key:"events" help:"what may happen to a bot, such as hurt and died"`
	Kinds      []string `key:"kinds" help:"the kinds of entity. An entity that names no kind is of the first"`
}

// DefaultSchema is a plane with players on it.
func DefaultSchema() Schema {
	return Schema{TickRate: 60, Dimensions: []string{"x", "y"}, Kinds: []string{"player"}}
}

// Tick is the length of the ticks that steps are counted in.
func (o Schema) Tick() time.Duration { return time.Duration(float64(time.Second) / o.TickRate) }

// Check returns the schema of the named driver's game.
func (o Schema) Check(driver string) (play.Schema, error) {
	schema := play.Schema{Game: driver, Buttons: o.Buttons, Stats: o.Stats, Events: o.Events, Kinds: o.Kinds}
	axes := map[string]*bool{"x": &schema.Dimensions.X, "y": &schema.Dimensions.Y, "z": &schema.Dimensions.Z}
	for _, name := range o.Dimensions {
		axis := axes[strings.ToLower(name)]
		if axis == nil {
			return schema, fmt.Errorf("options.schema.dimensions: %s is not x, y or z", units.Quote(name))
		}
		*axis = true
	}
	switch {
	case o.TickRate < 1 || o.TickRate > 1000:
		return schema, errors.New("options.schema.tick_rate: must be from 1 to 1000")
	case len(o.Dimensions) == 0:
		return schema, errors.New("options.schema.dimensions: name at least one of x, y and z")
	case len(o.Kinds) == 0:
		return schema, errors.New("options.schema.kinds: name at least one, such as player")
	}
	return schema, errors.Join(
		checkNames("buttons", o.Buttons), checkNames("stats", o.Stats),
		checkNames("events", o.Events), checkNames("kinds", o.Kinds))
}

func checkNames(key string, names []string) error {
	if len(names) > maxNames {
		return fmt.Errorf("options.schema.%s: there are %d names, and the limit is %d", key, len(names), maxNames)
	}
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("options.schema.%s: %s is there twice", key, units.Quote(name))
		}
	}
	return nil
}

// indexOf finds a name in the schema's list under key.
func indexOf(name, key string, names []string) (int, error) {
	i := slices.Index(names, name)
	if i < 0 {
		return 0, fmt.Errorf("%s is not under options.schema.%s", units.Quote(name), key)
	}
	return i, nil
}

// NamesIn lists the names whose bits are in set.
func NamesIn(set uint32, names []string) []string {
	in := []string{}
	for i, name := range names {
		if set&(1<<i) != 0 {
			in = append(in, name)
		}
	}
	return in
}
