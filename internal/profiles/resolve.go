package profiles

import (
	"path/filepath"
	"strings"
	"sync"

	"github.com/loadbot-project/loadbot/internal/base/textfile"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/netem"
)

// A resolver reads a tree into a Profile. It carries on past a fault, leaving
// the default in place, so that every fault is found.
type resolver struct {
	config.Decoder
	profile *Profile
	// root is the whole tree.
	root     *config.Value
	networks networkResolver
}

// resolve makes the profile that s describes. If it has faults, the profile
// has defaults in their places.
func (s source) resolve(found config.Faults) (*Profile, config.Faults) {
	p := newProfile()
	p.Name, p.Dir, p.source = s.name, s.dir, s
	r := &resolver{Decoder: config.Decoder{Faults: found, Remedy: remedyForKey}, profile: p, root: s.tree}

	r.networks = networkResolver{written: map[string]*config.Value{}, made: map[string]*netem.Network{}, built: map[networkKey]*netem.Network{}, used: map[string]bool{}}
	if v := s.tree.At("server.tick"); v != nil {
		period(&p.Server.Tick, true).read(r, v, "server.tick")
	}
	r.Tick = p.Server.Tick
	r.readBlock(p.fields(), s.tree, "")
	p.DriverPos = r.posOf("driver")

	r.completeGroups()
	r.chooseTransport()
	r.checkTogether()
	p.hosts, p.run = p.setupHosts(), p.forDriver()
	return p, r.Faults
}

// posOf tells where a dotted key was set, or else names the profile.
func (r *resolver) posOf(key string) config.Pos {
	if v := r.root.At(key); v != nil {
		return v.Pos
	}
	return config.Pos{Source: r.profile.Name}
}

// dirOf gives the folder that a path in v is relative to.
func (r *resolver) dirOf(v *config.Value) string {
	if v.Overrides {
		return "."
	}
	return r.profile.Dir
}

// readOnce reads a file once for all derived profiles, so that it may be a pipe.
func (r *resolver) readOnce(file string, limit int64) ([]byte, error) {
	read, _ := r.profile.source.memo.LoadOrStore(file, sync.OnceValues(func() ([]byte, error) { return textfile.Read(file, limit) }))
	return read.(func() ([]byte, error))()
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// readBlock reads the items of v into the fields that their keys name.
func (r *resolver) readBlock(fields []field, v *config.Value, path string) {
	for i, item := range r.Block(v, path, fieldNames(fields)) {
		if item != nil {
			fields[i].read(r, item, config.Join(path, fields[i].name))
		}
	}
}

// folder is the codec of the profile's dir key.
func folder(p *Profile) codec {
	c := workingFolder(&p.Dir)
	c.write = func(w *writer) *config.Value {
		if w.dir == "." {
			return nil
		}
		return config.Text(filepath.ToSlash(w.dir))
	}
	return c
}

func workingFolder(into *string) codec {
	c := word(into)
	c.read = func(r *resolver, v *config.Value, path string) {
		if r.IsScalar(v, path) {
			*into = within(r.dirOf(v), v.Text)
		}
	}
	c.write = func(w *writer) *config.Value {
		if dir := w.path(*into); dir != "." {
			return config.Text(dir)
		}
		return nil
	}
	return c
}

func phases(p *Profile) codec {
	return codec{
		read: func(r *resolver, v *config.Value, path string) {
			for item, path := range r.Named(v, path) {
				phase, before := Phase{Name: item.Key, Until: p.Duration}, len(r.Faults)
				r.readBlock(phase.fields(), item, path)
				if len(r.Faults) == before {
					r.checkPhase(phase, item, path)
				}
				p.Phases = append(p.Phases, phase)
			}
		},
		write: func(w *writer) *config.Value {
			return w.named(len(p.Phases), func(i int) *config.Value {
				phase := p.Phases[i]
				fields := phase.fields()
				if phase.Until <= phase.From {
					fields = fields[:1] // it begins after the run, and was given no end
				}
				return block(fields...).write(w).As(phase.Name)
			})
		},
		schema: func() *schema { return namedSchema(blockSchema(new(Phase).fields())) },
	}
}

func thresholds(into *[]Threshold) codec {
	return codec{
		read: func(r *resolver, v *config.Value, path string) {
			if v.Kind == config.Map {
				r.Add(v.Pos, path, "expected a list of rules, each on a line such as \"- input_queue_delay.p99 < 100ms\"")
				return
			}
			for _, item := range r.Scalars(v, path) {
				*into = append(*into, Threshold{strings.TrimSpace(item.Text), item.Pos})
			}
		},
		write: func(*writer) *config.Value {
			list := &config.Value{Kind: config.List}
			for _, t := range *into {
				list.Items = append(list.Items, config.Text(t.Rule))
			}
			return list
		},
		schema: refTo("words"),
	}
}
