package netem

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A Setting is one value of a network's mapping, as text. Its key is dotted:
// "rtt", "up.loss" or "events.0.from".
type Setting struct{ Key, Value string }

// A KeyError is a fault in a setting, or in an event as a whole ("events.0").
type KeyError struct {
	// Key is spelt as it was given.
	Key string
	Err error
}

func (e *KeyError) Error() string { return units.Printable(e.Key) + ": " + e.Err.Error() }

func (e *KeyError) Unwrap() error { return e.Err }

// An entry is a setting whose key has been recognised.
type entry struct {
	key   Key
	place Place
	// direction and event say which one it is in, if its place is such.
	direction direction
	event     int
	value     string
	written   string
}

func (e entry) fault(err error) error { return &KeyError{Key: e.written, Err: err} }

func (e entry) setting() Setting {
	switch e.place {
	case InDirection:
		return Setting{directionNames[e.direction] + "." + e.key.Name, e.value}
	case InEvent:
		return Setting{fmt.Sprintf("events.%d.%s", e.event, e.key.Name), e.value}
	}
	return Setting{e.key.Name, e.value}
}

// beside reports whether two entries are in the same mapping.
func (e entry) beside(other entry) bool {
	return e.place == other.place && e.direction == other.direction && e.event == other.event
}

// decides reports whether two entries decide the same thing.
func (e entry) decides(other entry) bool {
	return e.key.Name == other.key.Name || rivals[e.key.Name] == other.key.Name
}

func find(entries []entry, name string) (entry, bool) {
	at := slices.IndexFunc(entries, func(e entry) bool { return e.key.Name == name })
	if at < 0 {
		return entry{}, false
	}
	return entries[at], true
}

func newEntry(s Setting) (e entry, err error) {
	e = entry{place: InNetwork, value: strings.TrimSpace(s.Value), written: s.Key}
	head, name, nested := strings.Cut(s.Key, ".")
	switch head = units.Fold(head); head {
	case "up", "down":
		if !nested {
			return e, fmt.Errorf("expected a mapping, such as %s: {loss: 3%%}", head)
		}
		e.place, e.direction = InDirection, direction(slices.Index(directionNames, head))
	case "events":
		var index string
		index, name, nested = strings.Cut(name, ".")
		if e.event, err = strconv.Atoi(index); err != nil || e.event < 0 || !nested {
			return e, errors.New("expected a list of mappings, such as events: [{from: 5s, for: 1s, loss: 100%}]")
		}
		if e.event >= maxEvents {
			return e, errTooManyEvents
		}
		e.place = InEvent
	default:
		name = s.Key
	}
	name, _, nested = strings.Cut(name, ".")
	if e.key, err = findKey(name, e.place); err == nil && nested {
		err = fmt.Errorf("expected one value, such as %s: %s", e.key.Name, e.key.Example)
	}
	return e, err
}

var errTooManyEvents = fmt.Errorf("over the limit of %d events: use every to repeat one", maxEvents)

// newEntries recognises the keys of one mapping, and puts them in order: the
// top level, up, down, and each event.
func newEntries(settings []Setting) ([]entry, error) {
	entries := make([]entry, len(settings))
	for i, s := range settings {
		var err error
		if entries[i], err = newEntry(s); err != nil {
			return nil, entries[i].fault(err)
		}
	}
	sortEntries(entries)
	for i, e := range entries {
		for j := i - 1; j >= 0 && e.beside(entries[j]); j-- {
			if other := entries[j]; other.key.Name == e.key.Name {
				return nil, e.fault(errors.New("the key is given twice: keep one"))
			} else if e.decides(other) {
				return nil, e.fault(fmt.Errorf("%s and %s set the same thing: keep one", other.key.Name, e.key.Name))
			}
		}
	}
	return entries, nil
}

func sortEntries(entries []entry) {
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(a.direction, b.direction), cmp.Compare(a.event, b.event))
	})
}

// inherit lays a mapping over its base. A key at the top replaces the base's
// in both directions, and events come after the base's.
func inherit(base *Network, own []entry) []entry {
	var merged []entry
	for _, old := range base.entries {
		replaced := slices.ContainsFunc(own, func(e entry) bool {
			return old.place != InEvent && e.decides(old) && (e.place == InNetwork || e.beside(old))
		})
		if !replaced {
			old.written = "base"
			merged = append(merged, old)
		}
	}
	for _, e := range own {
		if e.place == InEvent {
			e.event += len(base.events)
		}
		if e.key.Name != "base" {
			merged = append(merged, e)
		}
	}
	sortEntries(merged)
	return merged
}

// mappings yields each run of sorted entries that share a mapping.
func mappings(entries []entry) iter.Seq[[]entry] {
	return func(yield func([]entry) bool) {
		for len(entries) > 0 {
			count := 1
			for count < len(entries) && entries[count].beside(entries[0]) {
				count++
			}
			if !yield(entries[:count]) {
				return
			}
			entries = entries[count:]
		}
	}
}
