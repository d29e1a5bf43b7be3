package profiles

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/networks"
)

const defaultGroup = "default"

// A Group is a number of bots that are set up alike. It inherits each of its keys from
// the top level, but for those that Profile declares too.
type Group struct {
	Name string `from:"name"`
	// Bots may be 0, when a profile is scaled down a long way.
	Bots int `key:"bots" default:"240" min:"0" max:"100000000" help:"How many bots the group has."`
	// Scale is nil unless the profile gives it.
	Scale       *bool                 `key:"scale" help:"With false, the group keeps its size when --bots or the capacity command sets the total. That suits a game's host."`
	Behaviour   Behaviour             `key:"behaviour" default:"skirmish" help:"What plays the bots: a built-in's name, or a block."`
	NetworkSpec *config.Value         `key:"network" form:"network" help:"Each bot's network: a name, a block of link settings, a tc netem line, or the path of a recording. By default it is broadband, or perfect with a target."`
	Data        Data                  `key:"data" help:"A CSV file with a row for each bot, whose cells fill {data.COLUMN}."`
	Join        Join                  `key:"join" help:"When the bots connect."`
	Stay        time.Duration         `key:"stay" default:"0s" help:"How long a bot plays before it leaves. At 0 it stays to the end."`
	Rejoin      bool                  `key:"rejoin" default:"false" help:"With true, a bot that has left or was dropped comes back as a new player. To a target it comes on a new socket."`
	RejoinAfter time.Duration         `key:"rejoin_after" default:"0s" help:"How long a bot stays away before it rejoins, give or take half."`
	Client      driver.ClientSettings `key:"client" help:"The bots' netcode."`
	Driver      string                `key:"driver" form:"word" help:"A driver for this group alone. The group then inherits no options."`
	Options     *config.Value         `key:"options" form:"options" help:"The driver's options for this group. They replace the profile's, key by key."`

	// Network is what NetworkSpec describes.
	Network *networks.Network
	// written has the group's keys as the profile spells them, with those that it inherits.
	written *config.Value
}

// NetworkName gives the group's network on one line: by its name, if it has one.
func (g *Group) NetworkName() string {
	if g.NetworkSpec.Kind == config.Scalar {
		return g.NetworkSpec.Text
	}
	return g.Network.String()
}

// Data is a file of accounts.
type Data struct {
	File    string   `key:"file" from:"value" form:"path" help:"The CSV file."`
	Columns []string `key:"columns" form:"words" help:"The names of its columns, if it has no header."`
}

// Join says when a group's bots connect.
type Join struct {
	After      time.Duration `key:"after" default:"0s" help:"When the first bot starts."`
	Over       time.Duration `key:"over" default:"1s" help:"The time over which the other bots start, at even intervals."`
	Timeout    time.Duration `key:"timeout" default:"8s" min:"1ms" help:"How long a bot tries to join before it fails."`
	Retries    int           `key:"retries" default:"0" min:"0" max:"1000000" help:"How many times a bot that fails to join tries again."`
	RetryAfter time.Duration `key:"retry_after" default:"1s" help:"How long a bot waits before it tries again, give or take half."`
}

// A Behaviour refers to what plays a group's bots. Whoever serves it checks
// its name and parameters.
type Behaviour struct {
	// Name may be empty when there is a Command.
	Name    string        `key:"name" from:"value" form:"word" help:"The name of a built-in behaviour, or of one of the plugin's. It may be left out if the plugin has only one."`
	Command []string      `key:"command" form:"words" help:"A plugin's program and its arguments, as a list. No shell reads it."`
	Dir     string        `key:"dir" form:"path" help:"The folder in which the command runs, if not the profile's."`
	Process bool          `key:"process" help:"With true, a built-in behaviour runs in a child process, as a plugin does. The figures are the same."`
	Env     []string      `key:"env" form:"words" help:"The names of further environment variables that the plugin is given."`
	Params  *config.Value `key:"params" form:"params" help:"The behaviour's own parameters. They are checked before any bot starts."`
	Pos     config.Pos
}

// withGroupDefaults returns the tree with the keys that each group inherits written into it.
func withGroupDefaults(root *config.Value) *config.Value {
	if root.At("groups") == nil {
		return root
	}
	groups, top := *root.At("groups"), config.Block()
	for _, f := range profileKeys.Keys {
		if v := root.Item(f.Name); v != nil && len(f.Go.Index) > 1 {
			top.Items = append(top.Items, v)
		}
	}
	groups.Items = slices.Clone(groups.Items)
	for i, own := range groups.Items {
		defaults := top
		for _, whole := range []string{"network", "data"} {
			if own.At(whole) != nil {
				defaults = defaults.Without(whole)
			}
		}
		if behaviour := own.At("behaviour"); behaviour != nil && top.At("behaviour") != nil {
			defaults = defaults.With(adjustedBy(behaviour, top.At("behaviour")))
		}
		groups.Items[i] = own.Over(defaults)
	}
	return root.With(&groups)
}

// adjustedBy gives the part of the default behaviour that a group's own leaves in
// force. One that has a name or a command starts afresh.
func adjustedBy(own, usual *config.Value) *config.Value {
	switch {
	case own.Kind != config.Map || own.At("name") != nil || own.At("command") != nil:
		return config.Bare("").As(usual.Key)
	case usual.Kind != config.Map:
		return config.Block(usual.As("name")).As(usual.Key)
	case own.At("params") != nil:
		return usual.Without("params")
	}
	return usual
}

// completeGroups makes the default group if there is no other. It is given the groups as written.
func (r *resolver) completeGroups(written []*config.Value) {
	p := r.profile
	p.Defaults.Name, p.Defaults.written = defaultGroup, r.root
	r.completeGroup(&p.Defaults, "")
	for i := range p.Groups {
		g := &p.Groups[i]
		g.written = written[slices.IndexFunc(written, func(v *config.Value) bool { return v.Key == g.Name })]
		r.completeGroup(g, config.Join("groups", g.Name))
	}
	if len(p.Groups) == 0 {
		p.Groups = []Group{p.Defaults}
	}
	r.countBots()
}

// completeGroup fills in what depends on the rest of the profile.
func (r *resolver) completeGroup(g *Group, path string) {
	p := r.profile
	r.completeBehaviour(&g.Behaviour, g.written.At("behaviour"), config.Join(path, "behaviour"))
	r.checkData(g.Data, g.written.At("data"), config.Join(path, "data"))
	if path != "" && g.NetworkSpec == r.root.At("network") {
		g.Network, g.NetworkSpec = p.Defaults.Network, p.Defaults.NetworkSpec
	} else {
		g.Network, g.NetworkSpec = r.groupNetwork(g.NetworkSpec, config.Join(path, "network"))
	}
	// A target's tick is not known yet, so only without one is the tick rate a frame a step.
	if g.Client.Frame == r.Tick && !p.playsElsewhere() {
		g.Client.Frame = 0
	}
}

func (r *resolver) completeBehaviour(b *Behaviour, v *config.Value, path string) {
	switch command, name := v.At("command"), v.At("name"); {
	case v == nil:
		b.Pos = config.Pos{Source: r.profile.Name}
	case name != nil && strings.TrimSpace(name.Text) == "":
		b.Params = nil // they are not meant for the behaviour that stands in
	case command == nil:
		b.Dir = ""
	case len(b.Command) == 0 || b.Command[0] == "":
		r.Add(command.Pos, path+".command", "the command is empty: name a program, as in [./my-plugin]")
		*b = usual().Defaults.Behaviour
	default:
		b.Dir = cmp.Or(b.Dir, r.DirOf(command))
		if name == nil {
			b.Name = ""
		}
	}
}

func (r *resolver) checkData(data Data, v *config.Value, path string) {
	names := slices.Sorted(slices.Values(data.Columns))
	switch {
	case v == nil || r.faultWithin(path):
	case data.File == "":
		r.Add(v.Pos, path, "name the file, as in {file: users.csv, columns: [user, password]}")
	case len(names) == 1 && strings.Contains(names[0], ","):
		r.Add(v.Locate("columns"), path, "write the columns as a list, such as [user, password]")
	case slices.Contains(names, "") || len(slices.Compact(names)) < len(data.Columns):
		r.Add(v.Locate("columns"), path, "give each column a name of its own")
	}
}
