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
	Seed      uint64        `key:"seed" form:"seed" default:"1" help:"Decides every random draw."`
	Duration  time.Duration `key:"duration" default:"20s" min:"1ms" help:"How long the run lasts, from the first join."`
	Warmup    time.Duration `key:"warmup" default:"0s" help:"Figures cover the time from warmup to duration."`
	Clock     Clock         `key:"clock" default:"real" choices:"real,virtual" help:"The virtual clock is deterministic, and as fast as the CPU allows."`
	Transport Transport     `key:"transport" default:"auto" choices:"auto,vnet,direct,udp" help:"auto is vnet on the real clock, direct on the virtual one, and udp with a target."`

	Targets       []string `key:"target" form:"words" default:"[]" help:"HOST:PORT, a list of them, or @FILE with one a line. Empty starts the embedded server."`
	BotsPerTarget int      `key:"bots_per_target" default:"0" min:"0" max:"200000" help:"Above 0, fill the targets in order. At 0, spread the bots evenly."`
	AllowTargets  []string `key:"allow_targets" form:"words" help:"Further hosts and ranges that a matchmaker, a redirect or a client may send bots to."`

	Setup        []Step   `key:"setup" most:"32" help:"HTTP requests that each bot makes before each life, as to log in and find a match."`
	SourceRanges []string `key:"source" form:"words" help:"Local addresses or ranges, dealt to the bots in turn."`

	Driver            string        `key:"driver" form:"word" default:"arena" help:"The protocol that the bots speak: arena, teeworlds, exec, or your own."`
	Options           *config.Value `key:"options" form:"options" default:"{}" help:"The driver's own keys."`
	LateFramesAllowed float64       `key:"late_frames_allowed" form:"share" default:"10%" max:"100%" help:"When more bot frames than this begin over a tick late, the run is invalid."`

	Networks *config.Value `key:"networks" form:"networks" help:"Networks by name, for groups to use."`
	// Defaults has the keys of a group that stand at the top level.
	Defaults Group `inline:""`
	// Groups are in the order written, and there is at least one.
	Groups []Group `key:"groups" most:"1000" help:"Groups of bots by name. The keys at the top level are their defaults."`

	Server     driver.ServerSettings `key:"server" help:"The embedded server, and the one that loadbot serve runs."`
	Phases     []Phase               `key:"phases" help:"Spans of the run by name, each reported on its own."`
	Watch      Watch                 `key:"watch" help:"The server's own figures."`
	Thresholds []Threshold           `key:"thresholds" form:"rules" default:"[]" help:"Rules that decide the verdict, such as input_queue_delay.p99 < 100ms."`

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
	// hosts are those that the setup names, and files the recordings.
	hosts, files []string
	// unsetSecrets tells of the variables that stand in a secret's place, and are not set.
	unsetSecrets config.Faults
}

// A Phase is a span of the run that is reported on its own.
type Phase struct {
	Name  string        `from:"name"`
	From  time.Duration `key:"from" default:"0s" help:"When the phase begins."`
	Until time.Duration `key:"until" min:"1ns" help:"When the phase ends. Left out, the end of the run."`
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
