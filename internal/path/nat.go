package path

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/netem"
)

// bindingsMax bounds the sockets of one path.
const bindingsMax = 4

// A nat stands between a path's links and its server, on a network that rebinds.
// An address lapses at each rebind, and the next packet up is given another. The
// old socket stays open, so that the server hears nothing of the change, and what
// it still sends there is the network's loss and not this machine's.
type nat struct {
	// bindings is empty while the path leads nowhere. The last is in use.
	bindings []*binding
	onRebind func()
}

// OnRebind has f called each time that Addr has changed within a life.
func (p *Path) OnRebind(f func()) {
	if p.nat != nil {
		p.nat.onRebind = f
	}
}

// A binding is an address that a path has, or had.
type binding struct {
	path   *Path
	socket transport.Socket
	// until is when it lapses, and heard when the server last sent to it.
	until, heard time.Duration
}

// newBinding returns nil if the path has no NAT.
func (p *Path) newBinding(now time.Duration) *binding {
	if p.nat == nil {
		return nil
	}
	return &binding{path: p, until: p.up.NextRebind(now + 1)}
}

func (n *nat) current() *binding { return n.bindings[len(n.bindings)-1] }

// add makes room by closing the socket that the server has left alone for longest.
func (n *nat) add(b *binding) {
	if len(n.bindings) == bindingsMax {
		quietest := slices.MinFunc(n.bindings, func(a, b *binding) int { return cmp.Compare(a.heard, b.heard) })
		quietest.socket.Close()
		n.bindings = slices.DeleteFunc(n.bindings, func(b *binding) bool { return b == quietest })
	}
	n.bindings = append(n.bindings, b)
}

func (n *nat) close() {
	for _, b := range n.bindings {
		b.socket.Close()
	}
	n.bindings = nil
}

func (p *Path) rebind(now time.Duration) {
	socket, err := p.dial(now, p.target)
	if err != nil {
		p.bundle.noteFailure(err)
		return
	}
	if p.socket, p.History.Rebound = socket, now; p.nat.onRebind != nil {
		p.nat.onRebind()
	}
}

func (b *binding) Receive(at time.Duration, from netip.AddrPort, packet []byte) {
	p := b.path
	if b.heard = at; at < b.until {
		(*receiver)(p).Receive(at, from, packet)
	} else if p.Receiving {
		p.recorder.Count(metric.PacketsDown, at, 1)
		p.recorder.Count(metric.BytesDown, at, len(packet))
		p.noteDrop(at, Down, netem.OldAddress)
	}
}

func (b *binding) Lost(at time.Duration, n int) { b.path.lose(at, n) }
