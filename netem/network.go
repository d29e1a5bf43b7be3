// Package netem models the networks that players are on.
//
// A Network is an immutable description, made by Parse from a name, a tc
// command or a recording, or by New from settings. It gives each client two
// seeded Links, which decide the fate of each packet, and a Queue holds the
// packets of many links until they are due.
//
// Nothing here has a clock, socket or goroutine. Every time is a
// time.Duration since the start of the run, and the same seed and packets
// give the same fates.
package netem

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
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

// New makes a network from the settings of a mapping. Its errors are of type *KeyError.
func New(settings []Setting, scope Scope) (*Network, error) {
	own, err := newEntries(settings)
	if err != nil {
		return nil, err
	}
	base := new(Network)
	if e, ok := find(own, "base"); ok {
		if base, err = Parse(e.value, scope); err != nil {
			return nil, e.fault(err)
		}
	}
	anchorRecording(own, scope.Dir)
	n := &Network{entries: inherit(base, own), notes: base.notes, warnings: base.warnings}
	if err := n.compile(scope.Tick); err != nil {
		return nil, err
	}
	if err := n.attachRecording(base, own, scope.Tick); err != nil {
		return nil, err
	}
	return n, nil
}

// compile turns the entries into what links read for each packet.
func (n *Network) compile(tick time.Duration) error {
	for mapping := range mappings(n.entries) {
		if mapping[0].place == InEvent {
			if err := n.addEvent(mapping, tick); err != nil {
				return err
			}
			continue
		}
		for _, e := range mapping {
			if err := n.set(e, tick); err != nil {
				return e.fault(err)
			}
		}
	}
	return nil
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

func (n *Network) addEvent(entries []entry, tick time.Duration) error {
	if len(n.events) == maxEvents {
		return entries[0].fault(errTooManyEvents)
	}
	e, err := newEvent(entries, len(n.events), tick)
	if err != nil {
		return err
	}
	for i := range entries {
		entries[i].event = len(n.events) // closes any gap in the numbers
	}
	n.events = append(n.events, e)
	for d, applies := range e.directions {
		if applies {
			n.paths[d].events = append(n.paths[d].events, e)
		}
	}
	return nil
}

// Settings lists the network with its base resolved. New makes the same
// network from them, given the same tick and no Dir: the path of a recording
// has been joined to its folder.
func (n *Network) Settings() []Setting {
	settings := make([]Setting, len(n.entries))
	for i, e := range n.entries {
		settings[i] = e.setting()
	}
	return settings
}

// String gives the network on one line, as a mapping that Parse reads.
func (n *Network) String() string {
	if len(n.entries) == 0 {
		return "perfect"
	}
	return flowMapping(n.entries)
}

// Notes says how a tc command or a recording was understood.
func (n *Network) Notes() []string {
	notes := slices.Clone(n.notes)
	if n.recording != nil {
		notes = append(notes, n.recording.Notes...)
	}
	return notes
}
