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
	"github.com/loadbot-project/loadbot/internal/config"
)

// A Setting is one value of a network's mapping, as text. Its key is dotted:
// "rtt", "up.loss" or "events.0.from".
type Setting struct{ Key, Value string }

// A where names one of a network's mappings.
type where struct {
	place Place
	// direction and event say which one it is, if its place is such.
	direction direction
	event     int
}

// An entry is a setting whose key has been recognised.
type entry struct {
	where
	key   Key
	value string
	// pos and path say where it was written, or else its base was.
	pos       config.Pos
	path      string
	inherited bool
}

// ok notes err as a fault in e, and reports whether there was none.
func (e entry) ok(found *config.Faults, err error) bool {
	if err != nil {
		found.Add(e.pos, e.path, "%w", err)
	}
	return err == nil
}

func (e entry) setting() Setting {
	switch e.place {
	case InDirection:
		return Setting{directionNames[e.direction] + "." + e.key.Name, e.value}
	case InEvent:
		return Setting{fmt.Sprintf("events.%d.%s", e.event, e.key.Name), e.value}
	}
	return Setting{e.key.Name, e.value}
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

// A collector gathers the entries of a network's mapping.
type collector struct {
	found   *config.Faults
	entries []entry
	taken   map[placedKey]bool
}

type placedKey struct {
	where
	name string
}

// mapping adds the items of v, which stands where in says.
func (c *collector) mapping(v *config.Value, in entry) {
	for i, name := range v.Keys() {
		e, item := in, nested(v.Items[i].As(name))
		e.pos, e.path = item.Pos, config.Join(in.path, item.Key)
		switch name = units.Fold(item.Key); {
		case c.found.Full():
			return
		case in.place == InNetwork && name == "events":
			c.events(item, e)
		case in.place != InNetwork || !slices.Contains(directionNames, name):
			e.ok(c.found, c.add(item, e))
		case item.Kind == config.Scalar:
			e.ok(c.found, fmt.Errorf("expected a mapping, such as %s: {loss: 3%%}", name))
		default:
			e.place, e.direction = InDirection, direction(slices.Index(directionNames, name))
			c.mapping(item, e)
		}
	}
}

// nested turns "up.loss: 3%" into "up: {loss: 3%}".
func nested(v *config.Value) *config.Value {
	if outer, inner, dotted := strings.Cut(v.Key, "."); dotted {
		return &config.Value{Kind: config.Map, Key: outer, Items: []*config.Value{v.As(inner)}, Pos: v.Pos}
	}
	return v
}

func (c *collector) events(list *config.Value, in entry) {
	errNoList := errors.New("expected a list of mappings, such as events: [{from: 5s, for: 1s, loss: 100%}]")
	if list.Kind == config.Scalar {
		in.ok(c.found, errNoList)
	}
	for i, name := range list.Keys() {
		item := nested(list.Items[i].As(name))
		number, err := strconv.Atoi(item.Key)
		switch e := (entry{where: where{place: InEvent, event: number}, pos: item.Pos, path: config.Join(in.path, item.Key)}); {
		case err != nil || number < 0 || len(item.Items) == 0:
			e.ok(c.found, errNoList)
		case number >= maxEvents:
			e.ok(c.found, errTooManyEvents)
			return
		default:
			c.mapping(item, e)
		}
	}
}

var errTooManyEvents = fmt.Errorf("over the limit of %d events: use every to repeat one", maxEvents)

func (c *collector) add(v *config.Value, e entry) (err error) {
	if e.key, err = findKey(v.Key, e.place); err != nil {
		return err
	}
	if len(v.Items) > 0 {
		return fmt.Errorf("expected one value, such as %s: %s", e.key.Name, e.key.Example)
	}
	name, rival := e.key.Name, rivals[e.key.Name]
	if c.taken[placedKey{e.where, name}] {
		return errors.New("the key is given twice: keep one")
	}
	if c.taken[placedKey{e.where, rival}] {
		return fmt.Errorf("%s and %s set the same thing: keep one", rival, name)
	}
	c.taken[placedKey{e.where, name}] = true
	e.value = strings.TrimSpace(v.Text)
	c.entries = append(c.entries, e)
	return nil
}

func sortEntries(entries []entry) {
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(a.direction, b.direction), cmp.Compare(a.event, b.event))
	})
}

// inherit lays a mapping over its base. A key at the top replaces the base's
// in both directions, and events come after the base's.
func inherit(base *Network, own []entry) []entry {
	by, _ := find(own, "base")
	var merged []entry
	for _, old := range base.entries {
		replaced := slices.ContainsFunc(own, func(e entry) bool {
			return old.place != InEvent && e.decides(old) && (e.place == InNetwork || e.where == old.where)
		})
		if !replaced {
			old.pos, old.path, old.inherited = by.pos, by.path, true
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
			for count < len(entries) && entries[count].where == entries[0].where {
				count++
			}
			if !yield(entries[:count]) {
				return
			}
			entries = entries[count:]
		}
	}
}
