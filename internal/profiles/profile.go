// Package profiles loads the description of a load test: who plays, on what
// network, against which server, and what counts as a pass.
//
// A profile passes through three stages. Its YAML, JSON or TOML becomes a tree
// of Values that keeps every line number and spelling. Variables and flags are
// layered over that tree. The tree is then resolved, strictly, into a Profile.
// One table of keys drives that last stage, the way back to text and the JSON
// Schema, so the three cannot disagree.
package profiles

import (
	"net/netip"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/netem"
)

// The limits of a profile.
const (
	// MaxBots is the most bots that one process runs.
	MaxBots = 200_000

	// maxBotsInAll bounds a run over any number of shards.
	maxBotsInAll       = 100_000_000
	maxFileBytes       = 256 << 10
	maxGroups          = 1000
	maxNetworkSettings = 40_000
	maxDuration        = config.MaxDuration
	minTick            = time.Millisecond
	maxTick            = time.Second
)

// Clock names the time that a run goes by.
type Clock = clock.Kind

// The clocks.
const (
	Real    = clock.Real
	Virtual = clock.Virtual
)

// Transport names what carries a run's packets.
type Transport string

// The transports.
const (
	Direct Transport = "direct"
	VNet   Transport = "vnet"
	UDP    Transport = "udp"

	auto Transport = "auto"
)

// A Profile is a checked load test, with every default filled in. Derive
// another with With, rather than by changing its fields.
type Profile struct {
	// Name is the path or shipped name that the profile was loaded by.
	Name string
	// Dir is the folder that paths in the driver's options are relative to.
	Dir string

	Seed             uint64
	Duration, Warmup time.Duration
	Clock            Clock
	Transport        Transport
	// AutoTransport says that the profile left the choice of Transport open.
	AutoTransport bool
	// Targets holds each HOST:PORT. It is empty for the embedded server.
	Targets       []string
	BotsPerTarget int
	// AllowTargets holds the further hosts and ranges that Allows accepts.
	AllowTargets []string

	Driver    string
	DriverPos config.Pos
	// LateFramesAllowed is a share from 0 to 1.
	LateFramesAllowed float64

	// Data is the path of a CSV file that has a row for each bot, or empty.
	Data string
	// Setup is what each bot does before each life.
	Setup []Step
	// Sources are the local addresses that are dealt to the bots in turn.
	Sources []netip.Addr

	// Groups are in the order written, and there is at least one.
	Groups []Group
	Server driver.ServerSettings
	// MaxPlayers is the most players that a server on its own admits.
	MaxPlayers int
	Phases     []Phase
	Thresholds []Threshold
	Watch      Watch

	// Warnings lists what is allowed but probably not what the user meant.
	Warnings []string

	options  *config.Value
	run      driver.Run
	defaults Group
	networks []namedNetwork
	source   source
	// hosts are those that the setup names, and sourcesWritten has Sources as ranges.
	hosts, sourcesWritten []string
}

// A Group is a number of bots that are set up alike.
type Group struct {
	Name string
	// Bots may be 0, when a profile is scaled down a long way.
	Bots      int
	Behaviour Behaviour
	Network   *netem.Network
	// networkName is empty for a network that was spelt out in place.
	networkName string
	Join        Join
	// Stay is how long a bot plays before it leaves; at 0 it stays to the end.
	Stay time.Duration
	// Rejoin brings a bot that has left or was dropped back as a new player.
	Rejoin bool
	// RejoinAfter is how long it stays away, give or take half.
	RejoinAfter time.Duration
	Client      driver.ClientSettings
	// options holds only what the group itself says.
	options *config.Value
}

// Join says when a group's bots connect.
type Join struct {
	// The first bot starts at After, and the rest follow evenly within Over.
	After, Over time.Duration
	// Timeout is how long a bot tries before it counts itself failed.
	Timeout time.Duration
	// Retries is how often it then tries again, after RetryAfter, give or take half.
	Retries    int
	RetryAfter time.Duration
}

// A Behaviour refers to what plays a group's bots. Whoever serves it checks
// its name and parameters.
type Behaviour struct {
	// Name may be empty when there is a Command.
	Name string
	// Command is a plugin's program and arguments, to be run in Dir. It is
	// empty for a built-in.
	Command []string
	Dir     string
	// Process asks for a built-in to be served by a child process.
	Process bool
	// Env names the variables that the plugin is given.
	Env []string
	// Params is a Map exactly as written, or nil.
	Params *config.Value
	Pos    config.Pos
}

// A Phase is a span of the run that is reported on its own.
type Phase struct {
	Name        string
	From, Until time.Duration
}

// A Threshold is a rule as written. Whoever knows the metrics checks it.
type Threshold struct {
	Rule string
	Pos  config.Pos
}

// Bots returns the number of bots in all groups.
func (p *Profile) Bots() int {
	total := 0
	for _, g := range p.Groups {
		total += g.Bots
	}
	return total
}

// Settings returns what the profile says to its driver.
func (p *Profile) Settings() driver.Settings {
	return driver.Settings{Options: options{p.options, "options", p}, Server: p.Server, Dir: p.Dir, Run: p.run}
}

// Files lists the recordings that the profile's resolved form refers to.
func (p *Profile) Files() []string {
	files := p.defaults.Network.Files()
	for _, n := range p.networks {
		files = slices.Concat(files, n.network.Files())
	}
	for _, g := range p.Groups {
		files = append(slices.Clip(files), g.Network.Files()...)
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}

const defaultGroup = "default"

// newProfile returns what an empty file means, but for the network, which
// depends on whether there is a target.
func newProfile() *Profile {
	return &Profile{
		Seed:              1,
		Duration:          20 * time.Second,
		Clock:             Real,
		Transport:         auto,
		Driver:            "arena",
		LateFramesAllowed: 0.1,
		MaxPlayers:        10_000,
		Server: driver.ServerSettings{
			Tick:          time.Second / 60,
			SnapshotEvery: 3,
			MatchSize:     12,
			Map:           "arena",
			Starved:       driver.Repeat,
			MaxQueue:      60,
			Timeout:       5 * time.Second,
			MaxRewind:     350 * time.Millisecond,
			Extrapolate:   true,
			Damage:        true,
		},
		defaults: Group{
			Name:      defaultGroup,
			Bots:      240,
			Behaviour: Behaviour{Name: "skirmish"},
			Join:      Join{Over: time.Second, Timeout: 8 * time.Second, RetryAfter: time.Second},
			Client: driver.ClientSettings{
				Timeout:             5 * time.Second,
				Pacer:               driver.Decay,
				MaxDilation:         0.05,
				BufferDecay:         2,
				MinBuffer:           1,
				MaxBuffer:           8,
				StartLead:           true,
				Window:              64,
				Interpolation:       100 * time.Millisecond,
				PredictImpactsBelow: 220 * time.Millisecond,
			},
		},
	}
}
