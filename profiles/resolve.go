package profiles

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

var errNoValue = errors.New("the value is missing: give one, or remove the key to get its default")

// A resolver reads a tree into a Profile. It carries on past a fault, leaving
// the default in place, so that every fault is found.
type resolver struct {
	problems
	profile *Profile
	// root is the whole tree.
	root     *Value
	networks networkResolver
}

// resolve makes the profile that s describes. If it has faults, the profile
// has defaults in their places.
func (s source) resolve(found problems) (*Profile, problems) {
	p := newProfile()
	p.Name, p.Dir, p.source = s.name, s.dir, s
	r := &resolver{problems: found, profile: p, root: s.tree}

	if v := s.tree.at("server.tick"); v != nil {
		tick(&p.Server.Tick).read(r, v, "server.tick")
	}
	r.readBlock(p.fields(), s.tree, "")
	p.DriverPos = r.posOf("driver")

	r.completeGroups()
	r.chooseTransport()
	r.checkTogether()
	p.run = p.forDriver()
	return p, r.problems
}

func (r *resolver) tick() time.Duration {
	if r.profile == nil {
		return 0
	}
	return r.profile.Server.Tick
}

// posOf tells where a dotted key was set, or else names the profile.
func (r *resolver) posOf(key string) Pos {
	if v := r.root.at(key); v != nil {
		return v.Pos
	}
	return Pos{Source: r.profile.Name}
}

// dirOf gives the folder that a path in v is relative to.
func (r *resolver) dirOf(v *Value) string {
	if v.overrides {
		return "."
	}
	return r.profile.Dir
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func (r *resolver) isScalar(v *Value, path string) bool {
	switch v.Kind {
	case Scalar:
		return true
	case Null:
		r.add(v.Pos, path, "%v", errNoValue)
	default:
		r.add(v.Pos, path, "expected one value, not %s", v.describe())
	}
	return false
}

// isBlock reports whether v has keys to read. A Null is an empty block, as
// when all of its lines are commented out.
func (r *resolver) isBlock(v *Value, path string) bool {
	if v.Kind == Scalar || v.Kind == List {
		r.add(v.Pos, path, "expected a block of keys, such as {key: value}, not %s", v.describe())
	}
	return v.Kind == Map
}

// scalars gives the items of a list of single values, or v if it is just one.
func (r *resolver) scalars(v *Value, path string) []*Value {
	switch v.Kind {
	case Scalar:
		return []*Value{v}
	case Map:
		r.add(v.Pos, path, "expected a list, such as [a, b], not %s", v.describe())
		return nil
	}
	var items []*Value
	for _, item := range v.Items {
		switch item.Kind {
		case Scalar:
			items = append(items, item)
		case Null:
			r.add(item.Pos, path, "an item of the list is empty: remove it, or put it in quotes")
		default:
			r.add(item.Pos, path, "expected a list of text, but one item is %s: put that item in quotes", item.describe())
		}
	}
	return items
}

// readBlock reads the items of v into the fields that their keys name.
func (r *resolver) readBlock(fields []field, v *Value, path string) {
	if !r.isBlock(v, path) {
		return
	}
	names := fieldNames(fields)
	given := make([]*Value, len(fields))
	for _, item := range v.Items {
		if r.full() {
			return
		}
		name, known := units.Match(item.Key, names)
		switch i := slices.Index(names, name); {
		case !known:
			r.add(item.Pos, path, "unknown key %s: %s", units.Quote(item.Key), remedyForKey(item.Key, path, fields))
		case given[i] != nil:
			r.addRepeat(item, given[i])
		default:
			given[i] = item
		}
	}
	for i, f := range fields {
		if given[i] != nil {
			f.read(r, given[i], joinKey(path, f.name))
		}
	}
}

// readNamed calls read for each item of a block whose keys the user chose.
func (r *resolver) readNamed(v *Value, path string, read func(item *Value, path string)) {
	if v.Kind == List {
		r.add(v.Pos, path, "expected a block of names, not a list: write \"NAME: {…}\" for each")
		return
	}
	if !r.isBlock(v, path) {
		return
	}
	for _, item := range v.Items {
		switch {
		case r.full():
			return
		case strings.TrimSpace(item.Key) == "":
			r.add(item.Pos, path, "a name is empty")
		case strings.TrimSpace(item.Key) != item.Key:
			r.add(item.Pos, path, "the name %q begins or ends with a space: remove it", item.Key)
		case units.Printable(item.Key) != item.Key:
			r.add(item.Pos, path, "the name %s has a character that cannot be printed: remove it", units.Quote(item.Key))
		default:
			read(item, joinKey(path, item.Key))
		}
	}
}

// folder is the codec of the profile's dir key.
func folder(p *Profile) codec {
	c := workingFolder(&p.Dir)
	c.write = func(w *writer) *Value {
		if w.dir == "." {
			return nil
		}
		return quotedScalar(filepath.ToSlash(w.dir))
	}
	return c
}

func workingFolder(into *string) codec {
	c := word(into)
	c.read = func(r *resolver, v *Value, path string) {
		if r.isScalar(v, path) {
			*into = within(r.dirOf(v), v.Text)
		}
	}
	c.write = func(w *writer) *Value {
		if dir := w.path(*into); dir != "." {
			return quotedScalar(dir)
		}
		return nil
	}
	return c
}

func phases(p *Profile) codec {
	return codec{
		read: func(r *resolver, v *Value, path string) {
			r.readNamed(v, path, func(item *Value, path string) {
				phase, before := Phase{Name: item.Key, Until: p.Duration}, len(r.problems)
				r.readBlock(phase.fields(), item, path)
				if len(r.problems) == before {
					r.checkPhase(phase, item, path)
				}
				p.Phases = append(p.Phases, phase)
			})
		},
		write: func(w *writer) *Value {
			return w.named(len(p.Phases), func(i int) *Value {
				phase := p.Phases[i]
				fields := phase.fields()
				if phase.Until <= phase.From {
					fields = fields[:1] // it begins after the run, and was given no end
				}
				return block(fields...).write(w).as(phase.Name)
			})
		},
		schema: func() *schema { return namedSchema(blockSchema(new(Phase).fields())) },
	}
}

func thresholds(into *[]Threshold) codec {
	return codec{
		read: func(r *resolver, v *Value, path string) {
			if v.Kind == Map {
				r.add(v.Pos, path, "expected a list of rules, each on a line such as \"- input_queue_delay.p99 < 100ms\"")
				return
			}
			for _, item := range r.scalars(v, path) {
				*into = append(*into, Threshold{strings.TrimSpace(item.Text), item.Pos})
			}
		},
		write: func(*writer) *Value {
			list := &Value{Kind: List}
			for _, t := range *into {
				list.Items = append(list.Items, quotedScalar(t.Rule))
			}
			return list
		},
		schema: refTo("words"),
	}
}
