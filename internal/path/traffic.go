package path

import (
	"net/netip"

	"github.com/loadbot-project/loadbot/internal/path/relay"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// Traffic is what a bundle's bots and one server have sent each other. Over TCP, a packet is a write.
type Traffic struct {
	Destination
	Packets, Bytes int64
}

// A Destination is a server's address, with "udp" or "tcp".
type Destination struct {
	Protocol string
	Addr     netip.AddrPort
}

func (t *Traffic) add(bytes int) {
	t.Packets++
	t.Bytes += int64(bytes)
}

func (b *Bundle) trafficTo(to Destination) *Traffic {
	if b.traffic[to] == nil {
		b.traffic[to] = &Traffic{Destination: to}
	}
	return b.traffic[to]
}

// Traffic yields that of each destination that was sent or sent something, in no order.
func (b *Bundle) Traffic(yield func(Traffic) bool) {
	for _, t := range b.traffic {
		if t.Packets > 0 && !yield(*t) {
			return
		}
	}
}

// A streamFlow is a path's connections to one target, as its link sees them.
type streamFlow struct {
	path    *Path
	target  *Target
	traffic *Traffic // nil until the first
}

// server may be called from any goroutine.
func (p *Path) server(target *Target, dial transport.Dialer) *relay.Server {
	return &relay.Server{Addr: target.addr, Source: p.Source, Dial: dial, Observer: &streamFlow{path: p, target: target}}
}

func (f *streamFlow) Dialled(from netip.AddrPort) {
	f.target.tried.raise()
	f.target.streamed.raise()
	if f.path.OnAddress != nil && from.IsValid() {
		f.path.OnAddress(from)
	}
}

func (f *streamFlow) Carried(direction Direction, bytes int) {
	if f.traffic == nil {
		f.traffic = f.path.bundle.trafficTo(Destination{"tcp", f.target.addr})
	}
	f.traffic.add(bytes)
	if direction == Down {
		f.target.answered.raise()
	}
}

func (f *streamFlow) Unreachable(err *transport.DialError) {
	if err.Refused() {
		f.target.refused.raise()
	} else if err.Local() {
		f.path.bundle.noteFailure(err)
	}
}
