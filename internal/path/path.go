// Package path is a bot's way to its servers: two links, which any number of
// flows share. Each flow has a socket, and the path's own is opened for each life.
//
// Both links are at the bot's end of the transport:
//
//	bot ──Send──▶ up link ──PopUp──▶ socket ──▶ server
//	bot ◀──PopDown── down link ◀──Receive── socket ◀── server
//
// A Flow carries datagrams. A bot's connections are Streams, whose segments take the same two links.
package path

import (
	"net/netip"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/path/watchdog"
	"github.com/loadbot-project/loadbot/netem"
)

// Direction is one way along a path.
type Direction = tcp.Direction

// Up is from the bot to the server, and Down is back.
const (
	Up   = tcp.Up
	Down = tcp.Down
)

// A Transmission is a packet that was offered to a link, and its fate.
type Transmission = tcp.Transmission

// A Listener takes each datagram and segment as it is offered to a link.
type Listener interface{ Packet(Transmission) }

// A Path belongs to one bot, for all of its lives, and to its worker's goroutine. It must not be copied.
type Path struct {
	// Flow leads to the path's target, and flows are the others.
	Flow
	flows    []*Flow
	bundle   *Bundle
	recorder metric.Recorder
	// index is the path's place in its bundle.
	index int
	// Receiving is false while there is no bot to take what the server sends.
	Receiving bool
	Watchdog  watchdog.Watchdog
	up, down  netem.Link
	// leastDelayDown is nil until it is asked for, since a long recording makes it costly.
	leastDelayDown *time.Duration

	// OnAddress, unless nil, is told each address that a server first hears the bot from.
	OnAddress func(netip.AddrPort)
	// OnPassed, unless nil, is told when the path has sent something to the end that a direction leads to.
	OnPassed func(Direction)
	// Source is the local address of its sockets, or zero for the system's choice.
	Source netip.Addr
	// OnOpen, unless nil, is told where the path is led.
	OnOpen func(now time.Duration, target *Target)
	// Listener may be nil.
	Listener Listener
	// Tap may be nil. sockets counts those that the path has had, for it.
	Tap     Tap
	sockets int

	streams *Streams // nil unless this life has asked for them
	// OnStreamsClosed, unless nil, is told when a life's connections are over.
	OnStreamsClosed func(at time.Duration)
}

// Open leads the path to a target, from a new socket, as a new player has. What
// the bot has sent while the path led nowhere sets out now.
func (p *Path) Open(now time.Duration, target *Target) error {
	if target == p.target && target.hosted {
		return nil // A match has no seat to spare for an address that it has yet to time out.
	}
	if err := p.lead(now, target); err != nil {
		return err
	}
	if p.OnOpen != nil {
		p.OnOpen(now, target)
	}
	p.leadStreams(now)
	return nil
}

// Close makes the path lead nowhere, until it is opened again.
func (p *Path) Close() {
	p.closeSockets()
	p.held = nil
}

// Switch puts the path on another network. Packets that are under way keep their fate.
func (p *Path) Switch(now time.Duration, network *netem.Network, seed uint64) {
	p.up, p.down = network.Links(seed)
	p.leastDelayDown = nil
	for _, f := range append([]*Flow{&p.Flow}, p.flows...) {
		if b := f.binding; b != nil && b.until > now {
			b.until = p.up.NextRebind(now)
		}
	}
	if p.streams != nil {
		p.streams.link.Switch(now, p.up, p.down)
	}
}

// LeastDelayDown is a time that all which the server sends takes at least to reach the bot.
func (p *Path) LeastDelayDown() time.Duration {
	if p.leastDelayDown == nil {
		p.leastDelayDown = new(p.down.LeastDelay())
	}
	return *p.leastDelayDown
}

// Refused reports whether the target's machine has said that nothing takes datagrams there.
func (p *Path) Refused() bool {
	refused := func(f *Flow) bool { return f.binding != nil && f.target == p.target && f.binding.socket.Refused() }
	return refused(&p.Flow) || slices.ContainsFunc(p.flows, refused)
}

// Target returns where the path leads, or nil.
func (p *Path) Target() *Target { return p.target }

// Addr is where the target sees the path's own flow, unless a NAT lies between them. It is
// not valid while the path leads nowhere.
func (p *Path) Addr() netip.AddrPort {
	if p.binding == nil {
		return netip.AddrPort{}
	}
	return p.binding.socket.Addr()
}

// Listen opens a socket for the bot's own program to send to. It is
// polled with the path's, on the same goroutine.
func (p *Path) Listen(at netip.AddrPort, r transport.Receiver) (transport.Socket, error) {
	return p.bundle.station.Listen(at, r)
}

// Idle reports whether the links are clear, and all that a life has opened is closed.
func (p *Path) Idle() bool { return p.inFlight == 0 && len(p.flows) == 0 && p.streams == nil }

// EndLife ends all flows but the path's own, which stays for what the server may still send.
func (p *Path) EndLife(now time.Duration) {
	p.OnPacket = nil
	for _, f := range slices.Clone(p.flows) {
		f.End()
	}
	p.endStreams(now)
}

func (p *Path) lose(at time.Duration, direction Direction, n int) {
	p.bundle.Ledgers[direction].drop(ByMachine, n)
	p.recorder.CountCause(metric.PacketsDropped, at, metric.CauseMachine, n)
}

func (p *Path) transmitted(t Transmission) {
	if t.Drop != 0 {
		p.recorder.CountCause(metric.PacketsDropped, t.At, metric.CauseModel, 1)
	}
	if p.Listener != nil {
		p.Listener.Packet(t)
	}
}
