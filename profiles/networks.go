package profiles

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/netem"
)

type namedNetwork struct {
	name    string
	network *netem.Network
}

// A networkResolver holds the profile's own networks, which may be based on
// each other in any order.
type networkResolver struct {
	names   []string
	written map[string]*Value
	// made has a nil for each network that is still being made.
	made map[string]*netem.Network
	// built holds every network by its networkKey.
	built sync.Map
	// used marks the names that a group or another network refers to.
	used map[string]bool
	// settings counts those of all networks so far.
	settings int
}

// usualNetwork names the network of a profile that names none. A target's real
// path has a delay of its own.
func usualNetwork(hasTarget bool) string {
	if hasTarget {
		return "perfect"
	}
	return "broadband"
}

func presetNamed(name string) (string, bool) {
	for _, preset := range netem.Presets() {
		if units.Fold(preset.Name) == units.Fold(name) {
			return preset.Name, true
		}
	}
	return "", false
}

func isPreset(name string) bool {
	_, ok := presetNamed(name)
	return ok
}

func namedNetworks(into *[]namedNetwork) codec {
	return codec{
		read: func(r *resolver, v *Value, path string) {
			n := &r.networks
			n.written, n.made, n.used = make(map[string]*Value), make(map[string]*netem.Network), make(map[string]bool)
			r.readNamed(v, path, func(item *Value, _ string) {
				n.names, n.written[item.Key] = append(n.names, item.Key), item
			})
			for _, name := range n.names {
				network, _ := r.ownNetwork(name) // a cycle is reported where it closes
				*into = append(*into, namedNetwork{name, network})
			}
		},
		write: func(w *writer) *Value {
			return w.named(len(*into), func(i int) *Value { return w.network((*into)[i].network).as((*into)[i].name) })
		},
		schema: func() *schema { return namedSchema(refTo("network")()) },
	}
}

func groupNetwork(g *Group) codec {
	return codec{
		read: func(r *resolver, v *Value, path string) {
			g.Network, g.networkName = r.network(v, path, ""), strings.TrimSpace(v.Text)
			if r.networks.written[g.networkName] == nil {
				g.networkName, _ = presetNamed(g.networkName)
				if r.networks.written[g.networkName] != nil {
					g.networkName = "" // spelt so as to reach a preset whose name is taken
				}
			}
		},
		write: func(w *writer) *Value {
			if g.networkName != "" {
				return quotedScalar(g.networkName)
			}
			return w.network(g.Network)
		},
		schema: refTo("network"),
	}
}

func (r *resolver) ownNetwork(name string) (*netem.Network, error) {
	network, begun := r.networks.made[name]
	if begun && network == nil {
		return nil, fmt.Errorf("the network %s is based on itself, by way of this one: base one of them on another", units.Quote(name))
	}
	if !begun {
		r.networks.made[name] = nil
		network = r.network(r.networks.written[name], joinKey("networks", name), name)
		r.networks.made[name] = network
	}
	return network, nil
}

// network makes the network that v describes, which is the profile's own
// network self if that is not empty. One with faults comes out perfect.
func (r *resolver) network(v *Value, path, self string) *netem.Network {
	if r.full() || r.networks.settings > maxNetworkSettings {
		return new(netem.Network)
	}
	var network *netem.Network
	if v.Kind == Map {
		network = r.mappedNetwork(v, path, self)
	} else if network = r.namedNetwork(v, path, self); self == "" {
		return network
	}
	// Like an alias, a base lets a small file stand for a very large one.
	before := r.networks.settings
	if r.networks.settings += len(network.Settings()); before <= maxNetworkSettings && r.networks.settings > maxNetworkSettings {
		r.add(v.Pos, path, "with their bases expanded, the networks have more than the limit of %s settings", withCommas(maxNetworkSettings))
	}
	return network
}

// namedNetwork makes a network from one line: a name, a tc command or a path.
func (r *resolver) namedNetwork(v *Value, path, self string) *netem.Network {
	if !r.isScalar(v, path) {
		return new(netem.Network)
	}
	scope := r.scope(v, v, self)
	network, err := r.shared(v.Text, v, scope, func() (*netem.Network, error) { return netem.Parse(v.Text, scope) })
	if err != nil {
		r.add(v.Pos, path, "%v", err)
		return new(netem.Network)
	}
	return network
}

// A networkKey is all that a network is made from.
type networkKey struct {
	spec, dir string
	tick      time.Duration
	// base is the profile's own network that the spec refers to, if any.
	base *netem.Network
}

// shared builds a network once, however many groups spell it. One that has a
// recording, which is slow to read, is kept for derived profiles too.
func (r *resolver) shared(spec string, base *Value, scope netem.Scope, build func() (*netem.Network, error)) (*netem.Network, error) {
	key := networkKey{spec: spec, dir: scope.Dir, tick: scope.Tick}
	if base != nil && len(scope.Names) == 1 && scope.Names[0] == strings.TrimSpace(base.Text) {
		var err error
		if key.base, err = r.ownNetwork(scope.Names[0]); err != nil {
			return build() // which says where the cycle is
		}
	}
	memo := r.profile.source.memo
	if kept, ok := memo.Load(key); ok {
		return kept.(*netem.Network), nil
	}
	network, err := remember(&r.networks.built, key, build)
	if err == nil && len(network.Files()) > 0 {
		memo.Store(key, network)
	}
	return network, err
}

// scope tells netem what the SPEC in spec, and the path in file, may refer to.
// Either may be nil.
func (r *resolver) scope(spec, file *Value, self string) netem.Scope {
	scope := netem.Scope{Tick: r.tick(), Dir: r.dirOf(cmp.Or(file, spec, &Value{})), Lookup: r.ownNetwork}
	// Offering only the name that is wanted keeps many networks in linear time.
	switch name := strings.TrimSpace(cmp.Or(spec, &Value{}).Text); {
	case name == self && isPreset(name):
	case r.networks.written[name] != nil:
		scope.Names, r.networks.used[name] = []string{name}, true
	case !isPreset(name):
		scope.Names = r.networks.names
	}
	return scope
}

// mappedNetwork makes a network from a block. As netem stops at the first
// fault, it is asked again without that setting, to find the next.
func (r *resolver) mappedNetwork(v *Value, path, self string) *netem.Network {
	flat := flatNetwork{positions: map[string]Pos{"": v.Pos}}
	for _, item := range v.Items {
		flat.add(item.Key, item)
	}
	scope := r.scope(v.at("base"), v.at("recording"), self)
	for !r.full() {
		network, err := r.shared(fmt.Sprintf("%q", flat.settings), v.at("base"), scope, func() (*netem.Network, error) {
			return netem.New(flat.settings, scope)
		})
		if err == nil {
			return network
		}
		fault, ok := errors.AsType[*netem.KeyError](err)
		if !ok {
			fault = &netem.KeyError{Err: err}
		}
		r.add(cmp.Or(flat.positions[fault.Key], v.Pos), strings.TrimSuffix(joinKey(path, fault.Key), "."), "%v", fault.Err)
		if !flat.drop(fault.Key) {
			break
		}
	}
	return new(netem.Network)
}

// A flatNetwork is a network's block as dotted keys, which is how netem takes it.
type flatNetwork struct {
	settings  []netem.Setting
	positions map[string]Pos
}

func (f *flatNetwork) add(key string, v *Value) {
	f.positions[key] = v.Pos
	_, isSection := units.Match(key, []string{"up", "down", "events"})
	if len(v.Items) == 0 && (v.Kind == Scalar || !isSection) {
		f.settings = append(f.settings, netem.Setting{Key: key, Value: v.Text})
	}
	for i, item := range v.Items {
		if v.Kind == List {
			f.add(key+"."+strconv.Itoa(i), item)
		} else {
			f.add(key+"."+item.Key, item)
		}
	}
}

// drop removes a faulty setting, or the event that it is in, and reports
// whether what is left can be judged without it.
func (f *flatNetwork) drop(key string) bool {
	if _, isFoundation := units.Match(key, []string{"base", "recording"}); isFoundation {
		return false
	}
	if parts := strings.Split(key, "."); len(parts) > 2 && units.Fold(parts[0]) == "events" {
		key = parts[0] + "." + parts[1]
	}
	before := len(f.settings)
	f.settings = slices.DeleteFunc(f.settings, func(s netem.Setting) bool { return s.Key == key || strings.HasPrefix(s.Key, key+".") })
	return len(f.settings) < before
}

// spacedUnit matches "80 ms", so that equal profiles are written alike.
var spacedUnit = regexp.MustCompile(`^([\d.]+)\p{Zs}+(%|[mu]?s|[kMG]?bit)$`)

// network nests a network's dotted settings again.
func (w *writer) network(n *netem.Network) *Value {
	if n == nil || w.networks[n] != nil {
		return w.networks[n]
	}
	root := &Value{Kind: Map}
	w.networks[n] = root
	sections := map[string]*Value{"": root}
	for _, s := range n.Settings() {
		parts := strings.Split(s.Key, ".")
		parent := root
		for i, part := range parts[:len(parts)-1] {
			key := strings.Join(parts[:i+1], ".")
			if sections[key] == nil {
				sections[key] = &Value{Kind: Map, Key: part}
				if parent.Items = append(parent.Items, sections[key]); key == "events" {
					sections[key].Kind = List
				}
			}
			parent = sections[key]
		}
		if s.Key == "recording" {
			s.Value = w.path(s.Value)
		} else if s.Key != "column" {
			s.Value = spacedUnit.ReplaceAllString(s.Value, "$1$2")
		}
		parent.Items = append(parent.Items, scalar(s.Value).as(parts[len(parts)-1]))
	}
	return root
}

// linkKeys lists the dotted keys of a network's block.
func linkKeys() []string {
	var keys []string
	for _, key := range netem.Keys() {
		if key.Place&netem.InNetwork != 0 && key.Name != "seed" {
			keys = append(keys, "network."+key.Name)
		}
	}
	return append(keys, "network.events")
}
