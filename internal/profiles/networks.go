package profiles

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/syntax"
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
	written map[string]*config.Value
	// made has a nil for each network that is still being made.
	made  map[string]*netem.Network
	built map[networkKey]*netem.Network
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
		read: func(r *resolver, v *config.Value, path string) {
			n := &r.networks
			for item := range r.Named(v, path) {
				n.names, n.written[item.Key] = append(n.names, item.Key), item
			}
			for _, name := range n.names {
				network, _ := r.ownNetwork(name) // a cycle is reported where it closes
				*into = append(*into, namedNetwork{name, network})
			}
		},
		write: func(w *writer) *config.Value {
			return w.named(len(*into), func(i int) *config.Value { return w.network((*into)[i].network).As((*into)[i].name) })
		},
		schema: func() *schema { return namedSchema(refTo("network")()) },
	}
}

func groupNetwork(g *Group) codec {
	return codec{
		read: func(r *resolver, v *config.Value, path string) {
			g.Network, g.networkName = r.network(v, path, ""), strings.TrimSpace(v.Text)
			if r.networks.written[g.networkName] == nil {
				g.networkName, _ = presetNamed(g.networkName)
				if r.networks.written[g.networkName] != nil {
					g.networkName = "" // spelt so as to reach a preset whose name is taken
				}
			}
		},
		write: func(w *writer) *config.Value {
			if g.networkName != "" {
				return config.Text(g.networkName)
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
		network = r.network(r.networks.written[name], config.Join("networks", name), name)
		r.networks.made[name] = network
	}
	return network, nil
}

// network makes the network that v describes, which is the profile's own
// network self if that is not empty. One with faults comes out perfect.
func (r *resolver) network(v *config.Value, path, self string) *netem.Network {
	if r.Full() || r.networks.settings > maxNetworkSettings {
		return new(netem.Network)
	}
	network := r.build(v, path, self)
	if v.Kind != config.Map && self == "" {
		return network
	}
	// Like an alias, a base lets a small file stand for a very large one.
	before := r.networks.settings
	if r.networks.settings += len(network.Settings()); before <= maxNetworkSettings && r.networks.settings > maxNetworkSettings {
		r.Add(v.Pos, path, "with their bases expanded, the networks have more than the limit of %s settings", units.Number(maxNetworkSettings))
	}
	return network
}

// A networkKey is all that a network is made from.
type networkKey struct {
	spec, dir string
	tick      time.Duration
	// base is the profile's own network that the spec refers to, if any.
	base *netem.Network
	// at is set for one that has faults.
	at config.Pos
}

// build makes a network once, however many groups spell it. One that has a
// recording, which is slow to read, is kept for derived profiles too.
func (r *resolver) build(v *config.Value, path, self string) *netem.Network {
	base := cmp.Or(v.Item("base"), v)
	scope := netem.Scope{Tick: r.Tick, Dir: r.dirOf(cmp.Or(v.Item("recording"), base)), Lookup: r.ownNetwork}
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
		return kept.(*netem.Network)
	}
	// One with faults is built again for each place, so that each is told.
	faulty := key
	faulty.at = v.Pos
	if built := cmp.Or(r.networks.built[key], r.networks.built[faulty]); built != nil {
		return built
	}
	network := netem.Decode(&r.Faults, v, path, scope)
	if network == nil {
		network, key = new(netem.Network), faulty
	}
	if r.networks.built[key] = network; len(network.Files()) > 0 {
		memo.Store(key, network)
	}
	return network
}

// spacedUnit matches "80 ms", so that equal profiles are written alike.
var spacedUnit = regexp.MustCompile(`^([\d.]+)\p{Zs}+(%|[mu]?s|[kMG]?bit)$`)

func (w *writer) network(n *netem.Network) *config.Value {
	if n != nil && w.networks[n] == nil {
		w.networks[n] = n.Encode(func(key, text string) string {
			switch key {
			case "recording":
				return w.path(text)
			case "column", "host":
				return text
			}
			return spacedUnit.ReplaceAllString(text, "$1$2")
		})
	}
	return w.networks[n]
}
