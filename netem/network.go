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

	"github.com/loadbot-project/loadbot/internal/units"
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

// Warnings says where a run of the given duration will differ from what the
// user may expect. A duration of 0 is a run with no set end.
func (n *Network) Warnings(duration time.Duration) []string {
	warnings := slices.Concat(n.warnings, n.recordingWarnings(duration), n.idleSettings())
	for _, e := range n.events {
		if duration > 0 && e.from >= duration {
			warnings = append(warnings, fmt.Sprintf("the event %s begins at %s, but the run ends at %s",
				units.Quote(e.label), units.FormatDuration(e.from), units.FormatDuration(duration)))
		}
	}
	return warnings
}

// needs lists the settings that do nothing unless one of some others is on.
var needs = []struct {
	key   string
	param param
	anyOf []param
	named string
}{
	{"distribution", shape, []param{jitter}, "jitter"},
	{"jitter_correlation", jitterCorrelation, []param{jitter}, "jitter"},
	{"burst", burst, []param{loss}, "loss"},
	{"reorder", reorder, []param{delay, extraDelay, jitter, slot}, "a delay to skip"},
	{"reorder_gap", reorderGap, []param{reorder}, "reorder"},
	{"overhead", overhead, []param{rate}, "rate"},
	{"queue", queueTime, []param{rate}, "rate"},
	{"slot_jitter", slotJitter, []param{slot}, "slot"},
}

func (n *Network) idleSettings() []string {
	var on [paramCount]bool
	note := func(c *conditions) {
		for p := range paramCount {
			on[p] = on[p] || c.most(p) != 0
		}
	}
	for d := range n.paths {
		p := &n.paths[d]
		note(&p.usual)
		for i := range p.events {
			note(&p.events[i].changes)
		}
		on[delay] = on[delay] || p.trips != nil
		on[rate] = on[rate] || p.capacity != nil
	}
	var warnings []string
	for _, need := range needs {
		e, _ := find(n.entries, need.key)
		if e.written != "base" && on[need.param] && !slices.ContainsFunc(need.anyOf, func(p param) bool { return on[p] }) {
			warnings = append(warnings, need.key+" has no effect without "+need.named)
		}
	}
	return warnings
}
