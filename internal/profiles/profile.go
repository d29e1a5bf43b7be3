// Package profiles loads the description of a load test: who plays, on what
// network, against which server, and what counts as a pass.
//
// A profile passes through three stages. Its YAML, JSON or TOML becomes a tree
// of Values that keeps every line number and spelling. Variables and flags are
// layered over that tree. The tree is then resolved, strictly, into a Profile.
//
// A key is declared once, by the tags of its field, which config.Field describes. They
// drive that last stage, the way back to text and the JSON Schema. What a key means
// together with others is settled afterwards, by the steps in resolve.go.
package profiles

import (
	"net/netip"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/networks"
)

// The limits of a profile.
const (
	// MaxBots is the most bots that one process runs.
	MaxBots = 200_000

	// maxBotsInAll bounds a run over any number of shards.
	maxBotsInAll       = 100_000_000
	maxFileBytes       = 256 << 10
	maxNetworkSettings = 40_000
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
	Dir       string        `key:"dir" help:"The folder that paths are relative to, if not the profile's own."`
	Seed      uint64        `key:"seed" form:"seed" default:"1" help:"The number that decides every random draw. It may have up to 64 bits."`
	Duration  time.Duration `key:"duration" default:"20s" min:"1ms" help:"How long the run lasts, including any warmup and join.after."`
	Warmup    time.Duration `key:"warmup" default:"0s" help:"The time at the start of the run that the figures leave out."`
	Clock     Clock         `key:"clock" default:"real" choices:"real,virtual" help:"The real clock tests a server's speed. The virtual clock repeats exactly, and runs as fast as the CPU allows."`
	Transport Transport     `key:"transport" default:"auto" choices:"auto,vnet,direct,udp" help:"What carries the packets. With auto it is udp for a target or programs, and otherwise vnet on the real clock and direct on the virtual one."`

	Targets       []string `key:"target" form:"words" default:"[]" help:"The running servers to test: HOST:PORT, a list of them, or @FILE for a file that lists them. With none, loadbot starts a server."`
	BotsPerTarget int      `key:"bots_per_target" default:"0" min:"0" max:"200000" help:"Above 0, each target gets this many bots before the next gets any. At 0, the bots are spread evenly."`
	AllowTargets  []string `key:"allow_targets" form:"words" help:"Further hosts to which a matchmaker, a redirect or a client may send bots."`

	Setup        []Step   `key:"setup" most:"32" help:"HTTP requests that a bot makes each time before it joins, such as to log in and to find a match."`
	SourceRanges []string `key:"source" form:"words" help:"Local addresses or ranges for the bots to send from. There may be up to 65,536 addresses."`

	Driver            string        `key:"driver" form:"word" default:"arena" help:"What makes the bots: arena, exec, script, teeworlds, or a driver of your own."`
	Options           *config.Value `key:"options" form:"options" default:"{}" help:"The driver's own keys, and those of a server that loadbot starts."`
	LateFramesAllowed float64       `key:"late_frames_allowed" form:"share" default:"10%" max:"100%" help:"The run is invalid if more than this share of the bots' frames begin over a tick late."`

	Networks *config.Value `key:"networks" form:"networks" help:"Networks by name, for groups to use. One with the name of a preset takes its place."`
	// Defaults has the keys of a group that stand at the top level.
	Defaults Group `inline:""`
	// Groups are in the order written, and there is at least one.
	Groups []Group `key:"groups" most:"1000" help:"Groups of bots by name. The keys at the top level are their defaults."`

	Server     driver.ServerSettings `key:"server" help:"The embedded server, and the one that loadbot serve runs."`
	Phases     []Phase               `key:"phases" help:"Spans of the run by name, each reported on its own. They may overlap."`
	Watch      Watch                 `key:"watch" help:"Where to read the server's own figures."`
	Thresholds []Threshold           `key:"thresholds" form:"rules" default:"[]" help:"Rules that decide the verdict, such as 'input_queue_delay.p99 < 100ms'."`

	Labels map[string]string `key:"labels" help:"Free text by name, such as the build of the game. It is kept in the result and shown by compare, and changes nothing in the run."`

	// Name is the path or shipped name that the profile was loaded by.
	Name string
	// AutoTransport says that the profile left the choice of Transport open.
	AutoTransport bool
	DriverPos     config.Pos
	// Sources has each address of SourceRanges.
	Sources []netip.Addr
	// Warnings lists what is allowed but probably not what the user meant.
	Warnings []string

	source source
	// ownNetworks are those of Networks.
	ownNetworks map[string]*networks.Network
	// hosts are those that the setup names, and files the recordings.
	hosts, files []string
	// unsetSecrets tells of the variables that stand in a secret's place, and are not set.
	unsetSecrets config.Faults
}

// A Phase is a span of the run that is reported on its own.
type Phase struct {
	Name  string        `from:"name"`
	From  time.Duration `key:"from" default:"0s" help:"When the phase begins."`
	Until time.Duration `key:"until" min:"1ns" help:"When the phase ends. By default it lasts to the end of the run."`
	Pos   config.Pos
}

// A Threshold is a rule as written. Whoever knows the metrics checks it.
type Threshold struct {
	Rule string `from:"value"`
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

// Files lists the recordings that the profile's resolved form refers to.
func (p *Profile) Files() []string { return slices.Compact(slices.Sorted(slices.Values(p.files))) }
