package path

import (
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/internal/path/tcp"
	"github.com/loadbot-project/loadbot/netem"
)

// A Tap takes each packet that is offered to a path's links, on the path's goroutine.
type Tap func(Tapped)

// A Tapped is a packet, and what its link made of it.
type Tapped struct {
	At        time.Duration
	Direction Direction
	// Socket counts the bot's sockets and connections from 1.
	Socket int
	// Server is not valid for a hosted match, whose address tells nothing, or for a connection that was made while the path led nowhere.
	Server netip.AddrPort
	// TCP is nil for a datagram.
	TCP *tcp.Header
	// Payload is only valid during the call.
	Payload []byte
	// Fate has neither copies nor a drop if this machine had no room for the packet.
	Fate netem.Fate
}

func (p *Path) nextSocket() int {
	p.sockets++
	return p.sockets
}

func (b *binding) tap(at time.Duration, direction Direction, packet []byte, fate netem.Fate) {
	f := b.flow
	if f.path.Tap == nil {
		return
	}
	tapped := Tapped{At: at, Direction: direction, Socket: b.number, Payload: packet, Fate: fate}
	if !f.target.hosted {
		tapped.Server = f.target.addr
	}
	f.path.Tap(tapped)
}

func (p *Path) tapConnection(server netip.AddrPort) tcp.Tap {
	socket := p.nextSocket()
	return func(at time.Duration, direction Direction, header tcp.Header, payload []byte, fate netem.Fate) {
		p.Tap(Tapped{At: at, Direction: direction, Socket: socket, Server: server, TCP: &header, Payload: payload, Fate: fate})
	}
}
