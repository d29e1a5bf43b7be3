// Package path is a bot's way to its server: its two links, the packets on
// them, and a socket that is opened for each life.
//
// Both links are at the bot's end of the transport:
//
//	bot ──Send──▶ up link ──PopUp──▶ socket ──▶ server
//	bot ◀──PopDown── down link ◀──Receive── socket ◀── server
//
// A bot's connections are Streams, whose segments take the same two links.
package path

import (
	"net/netip"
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

// A Path belongs to one bot, for all of its lives, and to its worker's goroutine. It must not be copied.
type Path struct {
	// Flow leads to the path's target.
	Flow
	bundle   *Bundle
	recorder metric.Recorder
	// index is the path's place in its bundle.
	index int
	// inFlight counts its packets in the bundle's two queues.
	inFlight int
	// Receiving is false while there is no bot to take what the server sends.
	Receiving bool
	Watchdog  watchdog.Watchdog
	up, down  netem.Link

	onRebind func()
	// OnPassed, unless nil, is told when the path has sent something to the end that a direction leads to.
	OnPassed func(Direction)
	// Source is the local address of its sockets, or zero for the system's choice.
	Source netip.Addr
	// OnOpen, unless nil, is told where the path is led.
	OnOpen func(now time.Duration, target *Target)
	// OnDrop, unless nil, takes each packet that a link dropped, and when it was sent.
	OnDrop func(at time.Duration, direction Direction, why netem.Drop)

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
	if b := p.binding; b != nil && b.until > now {
		b.until = p.up.NextRebind(now)
	}
}

// OnRebind has f called each time that Addr has changed within a life.
func (p *Path) OnRebind(f func()) { p.onRebind = f }

// Refused reports whether the target's machine has said that nothing takes datagrams there.
func (p *Path) Refused() bool { return p.binding != nil && p.binding.socket.Refused() }

// Target returns where the path leads, or nil.
func (p *Path) Target() *Target { return p.target }

// Addr is where the server sees the bot, unless a NAT lies between them. It is
// not valid while the path leads nowhere.
func (p *Path) Addr() netip.AddrPort {
	if p.streams != nil && p.streams.link.Addr().IsValid() {
		return p.streams.link.Addr()
	}
	if p.binding == nil {
		return netip.AddrPort{}
	}
	return p.binding.socket.Addr()
}

// Listen opens a socket on loopback for the bot's own program to send to. It is
// polled with the path's, on the same goroutine.
func (p *Path) Listen(r transport.Receiver) (transport.Socket, error) {
	return p.bundle.station.Listen(transport.Loopback, r)
}

// Idle reports whether no packet is on either link, and no connection.
func (p *Path) Idle() bool { return p.inFlight == 0 && p.streams == nil }

func (p *Path) lose(at time.Duration, direction Direction, n int) {
	p.bundle.Ledgers[direction].drop(ByMachine, n)
	p.recorder.CountCause(metric.PacketsDropped, at, metric.CauseMachine, n)
}

func (p *Path) noteDrop(at time.Duration, direction Direction, why netem.Drop) {
	p.recorder.CountCause(metric.PacketsDropped, at, metric.CauseModel, 1)
	if p.OnDrop != nil {
		p.OnDrop(at, direction, why)
	}
}
