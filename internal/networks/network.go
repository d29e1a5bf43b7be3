// Package networks reads what users write for a network, a SPEC, and makes the
// model of package netem from it.
package networks

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/networks/recording"
	"github.com/loadbot-project/loadbot/netem"
)

// Model is the link model of a network.
type Model = netem.Network

// A Network is a SPEC as it was understood. It is never changed once made.
type Network struct {
	*Model
	// Mapping has its settings, with its base resolved and the path of a recording
	// joined to its folder. Decode makes the same network from it.
	Mapping *config.Value
	// Recording is the file that it was read from. It is the zero value if there was none.
	Recording recording.Recording

	config netem.Config
	// notes and warnings are what an importer of settings had to say.
	notes, warnings []string
	// idle warns of the settings that do nothing.
	idle []string
}

// Perfect returns the network that does nothing.
func Perfect() *Network { return &Network{Model: new(Model), Mapping: config.Block()} }

// IsPerfect reports whether the network has no settings.
func (n *Network) IsPerfect() bool { return len(n.Mapping.Items) == 0 }

// Files lists the recordings that the network replays.
func (n *Network) Files() []string {
	if n.Recording.Settings != nil {
		return nil
	}
	return slices.Clone(n.Recording.Files)
}

// Events lists the settings that hold for a while.
func (n *Network) Events() []netem.Event { return slices.Clone(n.config.Events) }

// Notes says how a tc command or a recording was understood.
func (n *Network) Notes() []string { return slices.Concat(n.notes, n.Recording.Notes) }

// String gives the network on one line, as a mapping that Parse reads.
func (n *Network) String() string {
	if n.IsPerfect() {
		return "perfect"
	}
	return flow(n.Mapping)
}

var plainScalar = regexp.MustCompile(`^[\w./][\w./% -]*$`)

func flow(v *config.Value) string {
	items := make([]string, len(v.Items))
	for i, item := range v.Items {
		items[i] = strings.TrimPrefix(item.Key+": ", ": ") + flow(item)
	}
	switch {
	case v.Kind == config.List:
		return "[" + strings.Join(items, ", ") + "]"
	case v.Kind == config.Map:
		return "{" + strings.Join(items, ", ") + "}"
	case plainScalar.MatchString(v.Text):
		return v.Text
	}
	return strconv.QuoteToGraphic(v.Text)
}
