package profiles

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// synonyms maps what other load testers call a key, folded, to our name.
var synonyms = map[string]string{
	"vus": "bots", "users": "bots", "clients": "bots", "players": "bots", "count": "bots",
	"scenarios": "groups", "stages": "phases", "rampup": "join",
	"host": "target", "address": "target", "url": "target",
	"tickrate": "tick", "fps": "render_rate", "start": "from", "end": "until", "to": "until",
}

// remedyForKey says what to do about a key that is not among the fields of the
// block at path.
func remedyForKey(key, path string, fields []field) string {
	names := fieldNames(fields)
	if strings.ContainsRune(key, '\u00a0') {
		return noBreakSpace
	}
	if colonWithoutSpace.MatchString(key) {
		return missingSpace
	}
	if outer, inner, dotted := strings.Cut(key, "."); dotted {
		if name, ok := units.Match(outer, names); ok {
			return fmt.Sprintf("in a file, nest it: %s: {%s: …}", name, units.Printable(inner))
		}
	}
	if ours, ok := synonyms[units.Fold(key)]; ok {
		if key = ours; slices.Contains(names, ours) {
			return "did you mean " + units.Quote(ours) + "?"
		}
	}
	// A key that is right but in the wrong block says more than a near miss.
	if root, _, _ := strings.Cut(path, "."); root != "options" {
		if homes := homesOf(key); len(homes) > 0 {
			return fmt.Sprintf("%s belongs %s", units.Quote(key), units.Or(homes))
		}
	}
	return units.Suggest(key, names)
}

// homesOf lists the places in a profile where key is known.
func homesOf(key string) []string {
	known := slices.Concat(
		leafKeys("", newProfile().fields()),
		[]string{"client", "server", "join", "client.pause"},
		leafKeys("behaviour", new(Behaviour).fields()),
		linkKeys(),
	)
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
