package profiles

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/syntax"
	"github.com/loadbot-project/loadbot/internal/networks"
)

// A networkResolver holds the profile's own networks, which may be based on
// each other in any order.
type networkResolver struct {
	names   []string
	written map[string]*config.Value
	// made has a nil for each network that is still being made.
	made  map[string]*networks.Network
	built map[networkKey]*networks.Network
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

func isPreset(name string) bool {
	_, ok := networks.PresetNamed(name)
	return ok
}

// completeNetworks makes the profile's own networks.
func (r *resolver) completeNetworks() {
	p, n := r.profile, &r.networks
	*n = networkResolver{written: map[string]*config.Value{}, made: map[string]*networks.Network{}, built: map[networkKey]*networks.Network{}, used: map[string]bool{}}
	for item := range r.Named(cmp.Or(p.Networks, new(config.Value)), "networks") {
		n.names, n.written[item.Key] = append(n.names, item.Key), item
	}
	p.Networks = config.Block()
	for _, name := range n.names {
		network, _ := r.ownNetwork(name) // a cycle is reported where it closes
		p.Networks.Items = append(p.Networks.Items, network.Mapping.As(name))
	}
	p.ownNetworks = n.made
}

// NetworkNames lists the profile's own networks, and then the presets that they do not hide.
func (p *Profile) NetworkNames() []string {
	names := slices.Sorted(maps.Keys(p.ownNetworks))
	for _, preset := range networks.Presets() {
		if p.ownNetworks[preset.Name] == nil {
			names = append(names, preset.Name)
		}
	}
	return names
}

// ParseNetwork makes a network that was not written by the profile's author. It may refer to
// the profile's own networks, but reads no file and no variable.
func (p *Profile) ParseNetwork(spec string) (*networks.Network, error) {
	return networks.Parse(spec, networks.Scope{
		Tick: p.Server.Tick, NoFiles: true, Names: slices.Sorted(maps.Keys(p.ownNetworks)),
		Lookup: func(name string) (*networks.Network, error) { return p.ownNetworks[name], nil },
	})
}

// groupNetwork makes the network of a spec, which may be nil, and gives the spec as it
// is to be written: a name, or else a mapping.
func (r *resolver) groupNetwork(spec *config.Value, path string) (*networks.Network, *config.Value) {
	spec = cmp.Or(spec, config.Bare(usualNetwork(r.profile.playsElsewhere())))
	network, name := r.network(spec, path, ""), strings.TrimSpace(spec.Text)
	if r.networks.written[name] != nil {
		return network, config.Text(name)
	}
	// It may be spelt so as to reach a preset whose name is taken.
	if preset, ok := networks.PresetNamed(name); ok && r.networks.written[preset.Name] == nil {
		return network, config.Text(preset.Name)
	}
	return network, network.Mapping
}

func (r *resolver) ownNetwork(name string) (*networks.Network, error) {
	network, begun := r.networks.made[name]
	if begun && network == nil {
		return nil, fmt.Errorf("the network %s is based on itself, by way of this one: base one of them on another", units.Quote(name))
	}
	if !begun {
		r.networks.made[name] = nil
		network = r.network(r.networks.written[name], config.Join("networks", name), name)
		r.networks.made[name] = network
	}
	return network, nil
}

// network makes the network that v describes, which is the profile's own
// network self if that is not empty. One with faults comes out perfect.
func (r *resolver) network(v *config.Value, path, self string) *networks.Network {
	if r.Full() || r.networks.settings > maxNetworkSettings {
		return networks.Perfect()
	}
	network := r.build(v, path, self)
	r.profile.files = append(r.profile.files, network.Files()...)
	if v.Kind != config.Map && self == "" {
		return network
	}
	// Like an alias, a base lets a small file stand for a very large one.
	r.networks.settings += countValues(network.Mapping)
	if r.networks.settings > maxNetworkSettings {
		r.Add(v.Pos, path, "with their bases expanded, the networks have more than the limit of %s settings", units.Number(maxNetworkSettings))
	}
	return network
}

func countValues(v *config.Value) (n int) {
	if v.Kind == config.Scalar {
		return 1
	}
	for _, item := range v.Items {
		n += countValues(item)
	}
	return n
}

// A networkKey is all that a network is made from.
type networkKey struct {
	spec, dir string
	tick      time.Duration
	// base is the profile's own network that the spec refers to, if any.
	base *networks.Network
	// at is set for one that has faults.
	at config.Pos
}

// build makes a network once, however many groups spell it. One that has a
// recording, which is slow to read, is kept for derived profiles too.
func (r *resolver) build(v *config.Value, path, self string) *networks.Network {
	base := cmp.Or(v.Item("base"), v)
	scope := networks.Scope{Tick: r.Tick, Dir: r.DirOf(cmp.Or(v.Item("recording"), base)), Lookup: r.ownNetwork}
	key := networkKey{spec: string(syntax.JSON(v)), dir: scope.Dir, tick: r.Tick}
	// Offering only the name that is wanted keeps many networks in linear time.
	switch name := strings.TrimSpace(base.Text); {
	case name == self && isPreset(name):
	case r.networks.written[name] != nil:
		scope.Names, r.networks.used[name] = []string{name}, true
		key.base, _ = r.ownNetwork(name) // Decode reports a cycle
	case !isPreset(name):
		scope.Names = r.networks.names
	}
	memo := r.profile.source.memo
	if kept, ok := memo.Load(key); ok {
		return kept.(*networks.Network)
	}
	// One with faults is built again for each place, so that each is told.
	faulty := key
	faulty.at = v.Pos
	if built := cmp.Or(r.networks.built[key], r.networks.built[faulty]); built != nil {
		return built
	}
	network, faults := networks.Decode(v, path, scope)
	for _, fault := range faults {
		r.Add(fault.Pos, fault.Key, "%w", fault.Err)
	}
	if network == nil {
		network, key = networks.Perfect(), faulty
	}
	r.networks.built[key] = network
	if len(network.Files()) > 0 {
		memo.Store(key, network)
	}
	return network
}

func writeNetwork(e *config.Encoder, spec *config.Value) *config.Value {
	if file := spec.Item("recording"); file != nil {
		return spec.With(config.Bare(e.Path(file.Text)).As(file.Key))
	}
	return spec
}

func writeNetworks(e *config.Encoder, specs *config.Value) *config.Value {
	if len(specs.Items) == 0 {
		return nil
	}
	written := config.Block()
	for _, spec := range specs.Items {
		written.Items = append(written.Items, writeNetwork(e, spec))
	}
	return written
}
