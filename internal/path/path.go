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
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/netem"
)

// heldMax bounds the packets that wait for a path to be led somewhere.
const heldMax = 256

// Direction is one way along a path.
type Direction = tcp.Direction

// Up is from the bot to the server, and Down is back.
const (
	Up   = tcp.Up
	Down = tcp.Down
)

// A Path belongs to one bot, for all of its lives, and to its worker's goroutine.
type Path struct {
	bundle   *Bundle
	recorder metric.Recorder
	socket   transport.Socket // nil until the path is led to a target
	target   *Target
	// index is the path's place in its bundle.
	index int
	// inFlight counts its packets in the bundle's two queues.
	inFlight int
	// Receiving is false while there is no bot to take what the server sends.
	Receiving bool
	History   History
	up, down  netem.Link

	// nat is nil unless the network rebinds.
	nat *nat

	held [][]byte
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
	p.closeSocket()
	socket, err := p.dial(now, target)
	if err != nil {
		return err
	}
	if p.socket, p.target = socket, target; p.OnOpen != nil {
		p.OnOpen(now, target)
	}
	p.leadStreams(now)
	for _, packet := range p.held {
		p.offer(Up, now, packet)
	}
	p.held = nil
	return nil
}

func (p *Path) dial(now time.Duration, target *Target) (transport.Socket, error) {
	var r transport.Receiver = (*receiver)(p)
	b := p.newBinding(now)
	if b != nil {
		r = b
	}
	socket, err := p.bundle.station.Dial(p.Source, target.addr, r)
	if err != nil {
		return nil, target.dialError(p.Source, err)
	}
	if b != nil {
		b.socket = socket
		p.nat.add(b)
	}
	return socket, nil
}

// Close makes the path lead nowhere, until it is opened again.
func (p *Path) Close() {
	p.closeSocket()
	p.held = nil
}

func (p *Path) closeSocket() {
	if p.socket != nil {
		if p.nat == nil {
			p.socket.Close()
		} else {
			p.nat.close()
		}
		p.socket, p.target = nil, nil
	}
}

// Target returns where the path leads, or nil.
func (p *Path) Target() *Target { return p.target }

// Addr is where the server sees the bot, unless a NAT lies between them. It is
// not valid while the path leads nowhere.
func (p *Path) Addr() netip.AddrPort {
	if p.streams != nil && p.streams.link.Addr().IsValid() {
		return p.streams.link.Addr()
	}
	if p.socket == nil {
		return netip.AddrPort{}
	}
	return p.socket.Addr()
}

// Listen opens a socket on loopback for the bot's own program to send to. It is
// polled with the path's, on the same goroutine.
func (p *Path) Listen(r transport.Receiver) (transport.Socket, error) {
	return p.bundle.station.Listen(r)
}

// Idle reports whether no packet is on either link, and no connection.
func (p *Path) Idle() bool { return p.inFlight == 0 && p.streams == nil }

// Send puts a datagram on the up link, and keeps no reference to it.
func (p *Path) Send(now time.Duration, packet []byte) {
	p.History.Sent.note(now)
	p.recorder.Count(metric.PacketsUp, now, 1)
	p.recorder.Count(metric.BytesUp, now, len(packet))
	switch {
	case p.socket != nil:
		p.offer(Up, now, packet)
	case len(p.held) < heldMax:
		p.held = append(p.held, slices.Clone(packet))
	default:
		p.lose(now, 1)
	}
}

// A receiver is a path as its socket sees it.
type receiver Path

func (r *receiver) Receive(at time.Duration, _ netip.AddrPort, packet []byte) {
	p := (*Path)(r)
	p.target.answered.raise()
	if p.Receiving {
		p.History.Arrived = at
		p.recorder.Count(metric.PacketsDown, at, 1)
		p.recorder.Count(metric.BytesDown, at, len(packet))
		p.offer(Down, at, packet)
	}
}

func (r *receiver) Lost(at time.Duration, n int) { (*Path)(r).lose(at, n) }

func (p *Path) lose(at time.Duration, n int) {
	p.recorder.CountCause(metric.PacketsDropped, at, metric.CauseMachine, n)
}

func (p *Path) noteDrop(at time.Duration, direction Direction, why netem.Drop) {
	p.recorder.CountCause(metric.PacketsDropped, at, metric.CauseModel, 1)
	if p.OnDrop != nil {
		p.OnDrop(at, direction, why)
	}
}

func (p *Path) offer(direction Direction, at time.Duration, packet []byte) {
	link, queue, ledger := &p.up, p.bundle.up, &p.bundle.ledger
	if direction == Down {
		link, queue = &p.down, p.bundle.down
	}
	ledger.offered++
	fate := link.Send(at, len(packet))
	p.History.Drops[direction].note(at, fate)
	if fate.Copies == 0 {
		ledger.modelDrops++
		p.noteDrop(at, direction, fate.Drop)
		return
	}
	ledger.duplicated += int64(fate.Copies - 1)
	queued := queue.Put(fate, p, packet)
	p.inFlight += queued
	if refused := fate.Copies - queued; refused > 0 {
		ledger.machineDrops += int64(refused)
		p.lose(at, refused)
	}
}
