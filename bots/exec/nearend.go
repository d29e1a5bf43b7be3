package exec

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// sendersMax bounds the flows of UDP that one bot has open. As in a NAT, the one that has rested longest makes room.
const sendersMax = 256

// A nearEnd is a UDP socket on loopback that stands in for a server. The bot's worker polls it with
// all its other sockets, so a datagram wakes no goroutine, and enters the link at the time when it arrived.
type nearEnd struct {
	endpoint *socketEndpoint
	socket   transport.Socket
	// target is nil for {address}, which follows the bot's path.
	target  *path.Target
	senders map[netip.AddrPort]*sender
}

// A sender is one of the client's sockets, with its flow through a near end.
type sender struct {
	nearEnd *nearEnd
	addr    netip.AddrPort
	flow    *path.Flow
	// target is nil if the flow is the path's own.
	target *path.Target
	sentAt time.Duration
}

func (e *socketEndpoint) listenUDP(at netip.AddrPort, target *path.Target) (_ netip.AddrPort, err error) {
	n := &nearEnd{endpoint: e, target: target, senders: map[netip.AddrPort]*sender{}}
	if n.socket, err = e.open(at, n, false); err != nil {
		return at, err
	}
	return n.socket.Addr(), nil
}

func (n *nearEnd) Receive(at time.Duration, from netip.AddrPort, packet []byte) {
	b := n.endpoint.bot
	at = b.noteSent(at)
	s, to := n.senders[from], cmp.Or(n.target, b.life.Path.Target())
	if s != nil && s.target != nil && s.target != to { // the client has named another server
		s.forget()
		s = nil
	}
	if s == nil {
		var err error
		if s, err = n.admit(at, from, to); err != nil {
			b.game.run.Abort(fmt.Errorf("bot %d %w", b.config.Number, err))
			return
		}
	}
	s.sentAt = at
	s.flow.Send(at, packet)
}

func (n *nearEnd) Lost(at time.Duration, count int) {
	n.endpoint.bot.config.Recorder.CountCause(metric.PacketsDropped, at, metric.CauseMachine, count)
}

// admit gives the path's own flow to the first that sends to {address}, and to any that does while the path leads nowhere.
func (n *nearEnd) admit(now time.Duration, from netip.AddrPort, to *path.Target) (_ *sender, err error) {
	e, p := n.endpoint, n.endpoint.bot.life.Path
	if len(e.senders) == sendersMax {
		slices.MinFunc(e.senders, func(a, b *sender) int { return cmp.Compare(a.sentAt, b.sentAt) }).forget()
		e.bot.game.notes.add("senders", fmt.Sprintf("bot %d sent from over %d UDP sockets, so those that had rested longest got no more answers.", e.bot.config.Number, sendersMax))
	}
	s := &sender{nearEnd: n, addr: from, flow: &p.Flow}
	if n.target != nil || p.OnPacket != nil && to != nil {
		if s.flow, err = p.OpenFlow(now, to); err != nil {
			return nil, err
		}
		s.target = to
	}
	s.flow.OnPacket = func(_ time.Duration, packet []byte) { n.socket.Send(from, packet) }
	if socket, runsAhead := n.socket.(*gatewaySocket); runsAhead {
		s.flow.OnPacket, s.flow.Early = func(due time.Duration, packet []byte) { socket.sendAt(due, from, packet) }, true
	}
	n.senders[from], e.senders = s, append(e.senders, s)
	e.bot.client.linked.senders.Store(from.Port(), true)
	return s, nil
}

func (s *sender) forget() {
	if s.target != nil {
		s.flow.End()
	}
	e := s.nearEnd.endpoint
	delete(s.nearEnd.senders, s.addr)
	e.senders = slices.DeleteFunc(e.senders, func(other *sender) bool { return other == s })
}
