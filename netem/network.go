// Package netem models the networks that players are on.
//
// A Network is an immutable description, made by Parse from a name, a tc
// command or a recording. It gives each client two
// seeded Links, which decide the fate of each packet, and a Queue holds the
// packets of many links until they are due.
//
// Nothing here has a clock, socket or goroutine. Every time is a
// time.Duration since the start of the run, and the same seed and packets
// give the same fates.
package netem

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/netem/internal/recording"
)

// A Network describes both directions of a path. It is safe for concurrent
// use, and all of its links share it. The zero value is a perfect network.
type Network struct {
	// entries has its base resolved, and is in the order of sortEntries.
	entries []entry
	paths   [2]path
	events  []event
	seed    uint64

	recording *recording.Recording
	format    string
	// notes and warnings are what an importer had to say.
	notes, warnings []string
}

// Scope is what a network's description may refer to.
type Scope struct {
	// Tick is the length of a tick. At 0, times in ticks are refused.
	Tick time.Duration
	// Dir is the folder that the path of a recording is relative to.
	Dir string
	// Names lists the networks that Lookup knows. They hide presets of the same name.
	Names  []string
	Lookup func(name string) (*Network, error)
}

func fromSettings(settings []Setting, scope Scope) (*Network, error) {
	mapping := &config.Value{Kind: config.Map}
	for _, s := range settings {
		mapping.Items = append(mapping.Items, config.Bare(s.Value).As(s.Key))
	}
	return fromTree(mapping, scope)
}

func fromTree(mapping *config.Value, scope Scope) (*Network, error) {
	var found config.Faults
	if n := Decode(&found, mapping, "", scope); n != nil {
		return n, nil
	}
	return nil, fmt.Errorf("%s: %w", units.Printable(found[0].Key), found[0].Err)
}

// Decode makes the network that a profile has at path: a mapping, or a line as
// Parse takes it. It adds every fault to found, and then returns nil.
func Decode(found *config.Faults, v *config.Value, path string, scope Scope) (n *Network) {
	d := config.Decoder{Tick: scope.Tick}
	if v.Kind == config.Map {
		n = decodeMapping(&d.Faults, v, path, scope)
	} else {
		config.Read(&d, &n, config.Tickless(func(spec string) (*Network, error) { return Parse(spec, scope) }), v, path)
	}
	for _, fault := range d.Faults {
		found.Add(fault.Pos, fault.Key, "%w", fault.Err)
		n = nil
	}
	return n
}

func decodeMapping(found *config.Faults, v *config.Value, path string, scope Scope) *Network {
	own := collector{found: found, taken: map[placedKey]bool{}}
	own.mapping(v, entry{where: where{place: InNetwork}, path: path})
	base := new(Network)
	if e, ok := find(own.entries, "base"); ok {
		var err error
		if base, err = Parse(e.value, scope); !e.ok(found, err) {
			return nil
		}
	}
	anchorRecording(own.entries, scope.Dir)
	n, blamed, err := layOver(base, own.entries, scope.Tick)
	for mapping := range mappings(n.entries) {
		if mapping[0].place == InEvent {
			n.addEvent(found, mapping, scope.Tick)
			continue
		}
		for _, e := range mapping {
			e.ok(found, n.set(e, scope.Tick))
		}
	}
	if err == nil {
		blamed, err = n.attachRecording(scope.Tick)
	}
	blamed.ok(found, err)
	return n
}

func (n *Network) set(e entry, tick time.Duration) (err error) {
	if e.key.Name == "seed" {
		if n.seed, err = strconv.ParseUint(e.value, 10, 64); err != nil {
			return fmt.Errorf("expected a whole number, 0 or more, not %s", units.Quote(e.value))
		}
	}
	for d := range n.paths {
		if err == nil && e.key.read != nil && (e.place == InNetwork || e.direction == direction(d)) {
			err = e.key.read(&n.paths[d].usual, e.value, tick)
		}
	}
	return err
}

func (n *Network) addEvent(found *config.Faults, entries []entry, tick time.Duration) {
	if len(n.events) == maxEvents {
		entries[0].ok(found, errTooManyEvents)
		return
	}
	e := newEvent(found, entries, len(n.events), tick)
	for i := range entries {
		entries[i].event = len(n.events) // closes any gap in the numbers
	}
	n.events = append(n.events, e)
	for d, applies := range e.directions {
		if applies && e.changes.given != 0 {
			n.paths[d].events = append(n.paths[d].events, e)
		}
		if e.rebind {
			n.paths[d].rebinds = append(n.paths[d].rebinds, e)
		}
	}
}

// Settings lists the network with its base resolved.
func (n *Network) Settings() []Setting {
	settings := make([]Setting, len(n.entries))
	for i, e := range n.entries {
		settings[i] = e.setting()
	}
	return settings
}

// Encode gives n's mapping, with its base resolved and each value as spell has it.
func (n *Network) Encode(spell func(key, text string) string) *config.Value {
	root, events := &config.Value{Kind: config.Map}, &config.Value{Kind: config.List, Key: "events"}
	for entries := range mappings(n.entries) {
		mapping := &config.Value{Kind: config.Map}
		for _, e := range entries {
			mapping.Items = append(mapping.Items, config.Bare(spell(e.key.Name, e.value)).As(e.key.Name))
		}
		switch entries[0].place {
		case InDirection:
			root.Items = append(root.Items, mapping.As(directionNames[entries[0].direction]))
		case InEvent:
			events.Items = append(events.Items, mapping)
		default:
			root = mapping
		}
	}
	if len(events.Items) > 0 {
		root.Items = append(root.Items, events)
	}
	return root
}

// String gives the network on one line, as a mapping that Parse reads.
func (n *Network) String() string {
	if len(n.entries) == 0 {
		return "perfect"
	}
	return flow(n.Encode(func(_, text string) string {
		if plainScalar.MatchString(text) {
			return text
		}
		return strconv.QuoteToGraphic(text)
	}))
}

var plainScalar = regexp.MustCompile(`^[\w./][\w./% -]*$`)

func flow(v *config.Value) string {
	items := make([]string, len(v.Items))
	for i, item := range v.Items {
		items[i] = strings.TrimPrefix(item.Key+": ", ": ") + flow(item)
	}
	list := strings.Join(items, ", ")
	return [...]string{config.Scalar: v.Text, config.List: "[" + list + "]", config.Map: "{" + list + "}"}[v.Kind]
}

// Notes says how a tc command or a recording was understood.
func (n *Network) Notes() []string {
	notes := slices.Clone(n.notes)
	if n.recording != nil {
		notes = append(notes, n.recording.Notes...)
	}
	return notes
}
