package participant

import (
	"errors"
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
)

// A Transport is what carries a run's packets, as a profile names it.
type Transport string

// The transports. UDP stands for the machine's own network, whatever the protocol.
const (
	Direct Transport = "direct"
	VNet   Transport = "vnet"
	UDP    Transport = "udp"
)

// ErrNeedsBubble is in the error of a game that is fitted to the virtual clock without MayBubble.
var ErrNeedsBubble = errors.New("runs goroutines, which have a virtual clock only within a test")

// Shape is what a profile asks for.
type Shape struct {
	Virtual   bool
	Transport Transport
	// AutoTransport says that Transport may be changed.
	AutoTransport    bool
	Warmup, Duration time.Duration
	Server           driver.ServerSettings
	// Groups lists those of all drivers, and Bots counts their bots.
	Groups []driver.Group
	Bots   int
	// Targets lists the profile's, and Matchmade says that each bot's setup names its server.
	Targets   []string
	Matchmade bool
	// Columns, by group, and Saved name what will be in each bot's Data and Saved.
	Columns map[string][]string
	Saved   []string
}

// A Plan is how a run will go. The servers fill it in first, and then each game's clients.
type Plan struct {
	Shape

	// Servers counts those that the bots are dealt to: in turn, or BotsPerServer at a time if that is above 0.
	Servers, BotsPerServer int
	// ServerNames lists those that have figures of their own, and FindsServers says that more may be named as the run goes.
	ServerNames  []string
	FindsServers bool
	// ServerMetrics is what loadbot measures of them, and ServersRecord says that they may record their game's metrics too.
	ServerMetrics []metric.ID
	ServersRecord bool
	// InProcess says that they run in this process, where their ticks can be profiled.
	InProcess bool
	// MatchSize, above 0, is how many bots must share a worker and a shard.
	MatchSize int
	// OpensMatches says that there are more for bots that are added while the run lasts.
	OpensMatches bool
	// CannotGrow tells, by group, why no bot can be added then, and the remedy.
	CannotGrow map[string]string

	// PlayingWhen, unless "", is the text at which a game calls Run.KickOff. The warm-up lasts until then.
	PlayingWhen string

	// Scheduled says that the virtual clock governs programs, through each server's Scheduler.
	Scheduled bool
	// Bubble says that the virtual clock is that of a synctest bubble, which the engine takes for the real one.
	Bubble bool
	// NoDigest says why the run cannot be repeated exactly, or is "".
	NoDigest string

	// FilesPerBot is what a bot holds open beside its path's socket, and FilesPerMatch what a match does.
	FilesPerBot, FilesPerMatch int
	// Commands lists the programs that the run starts.
	Commands []Command
	// Unproven lists the metrics that a profile says will be reported, whose 0 means nothing until one has been.
	Unproven []metric.ID
}

// A Command is a program that a run starts.
type Command struct {
	// Words has its arguments too, and Env its environment's entries: NAME or NAME=VALUE.
	Words, Env []string
	// Clients counts its processes, and is 0 for a server.
	Clients int
	// Exclusive says that they would clash with those of another run.
	Exclusive bool
}

// NeedServer refuses a plan in which bots that cannot find a server by themselves are given none.
func (p *Plan) NeedServer() error {
	if p.Servers == 0 && !p.Matchmade {
		return errors.New("has no server to play on: name one with --target HOST:PORT, or start one with options.server")
	}
	return nil
}

// NeedUDP moves the run to the machine's own network, for other programs.
func (p *Plan) NeedUDP() error {
	if p.Transport != UDP && !p.AutoTransport {
		return fmt.Errorf("runs other programs, which cannot use the transport %s: use --transport udp", p.Transport)
	}
	p.Transport = UDP
	return nil
}
