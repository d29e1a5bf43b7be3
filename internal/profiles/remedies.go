package profiles

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/networks"
)

// synonyms maps what other load testers call a key, folded, to our name.
var synonyms = map[string]string{
	"vus": "bots", "users": "bots", "clients": "bots", "players": "bots", "count": "bots",
	"scenarios": "groups", "stages": "phases", "rampup": "join",
	"host": "target", "address": "target", "url": "target",
	"tickrate": "tick", "fps": "render_rate", "start": "from", "end": "until", "to": "until",
}

// remedyForKey knows a key that is another tester's, or in the wrong block.
func remedyForKey(key string, known []string) string {
	if ours, ok := synonyms[units.Fold(key)]; ok {
		key = ours
		if slices.Contains(known, ours) {
			return "did you mean " + units.Quote(ours) + "?"
		}
	}
	if homes := homesOf(key); len(homes) > 0 {
		return fmt.Sprintf("%s belongs %s", units.Quote(key), units.Or(homes))
	}
	return ""
}

// homesOf lists the places in a profile where key is known.
func homesOf(key string) []string {
	known := slices.Concat(
		leafKeys("", profileKeys),
		[]string{"client", "server", "join", "client.pause"},
		leafKeys("behaviour", config.Declared(reflect.TypeFor[Behaviour]())),
	)
	for _, key := range config.Declared(reflect.TypeFor[networks.Mapping]()).Keys {
		if key.Name != "seed" {
			known = append(known, "network."+key.Name)
		}
	}
	var homes []string
	for _, dotted := range known {
		home, name := "at the top level", dotted
		if dot := strings.LastIndex(dotted, "."); dot >= 0 {
			home, name = "under "+dotted[:dot], dotted[dot+1:]
		}
		if units.Fold(name) == units.Fold(key) {
			homes = append(homes, home)
		}
	}
	return homes
}

// A placedError is another's error, reworded to say where its keys were set.
type placedError struct {
	message string
	cause   error
}

func (e placedError) Error() string { return e.message }

func (e placedError) Unwrap() error { return e.cause }

// placeKeys adds the place to each line of err that begins with a dotted key of
// the tree. Package driver asks for that form, since a driver sees no places.
func placeKeys(err error, tree *config.Value) error {
	if err == nil {
		return nil
	}
	if inGroup, ok := errors.AsType[*config.GroupError](err); ok {
		key, message, _ := strings.Cut(inGroup.Err.Error(), ": ")
		if v := tree.At("groups").Item(inGroup.Group).At(key); v != nil {
			return placedError{config.Fault{Pos: v.Pos, Key: "groups." + inGroup.Group + "." + key, Err: errors.New(message)}.Error(), err}
		} else if tree.At(key) != nil {
			return placeKeys(inGroup.Err, tree) // The group has it from the profile.
		}
	}
	lines := strings.Split(err.Error(), "\n")
	for i, line := range lines {
		key, message, _ := strings.Cut(line, ": ")
		block, _, _ := strings.Cut(key, ".")
		if v := tree.At(key); v != nil && (block == "server" || block == "options" || block == "groups") {
			lines[i] = config.Fault{Pos: v.Pos, Key: key, Err: errors.New(message)}.Error()
		}
	}
	return placedError{strings.Join(lines, "\n"), err}
}
