package path

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/prefetch"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/path/watchdog"
	"github.com/loadbot-project/loadbot/netem"
)

const (
	// heldMax bounds the packets that wait for a flow to be led somewhere.
	heldMax = 256
	// lapsedMax bounds the old sockets of one flow.
	lapsedMax = 3
)

// A Flow is the datagrams between one socket of a bot and one server.
type Flow struct {
	// OnPacket, unless nil, takes each datagram that leaves the down link, which is only valid during the call.
	OnPacket func(at time.Duration, packet []byte)
	// Early has OnPacket take each datagram as it enters that link, with the time when it will leave, and keep it.
	Early bool

	path *Path
	// inFlight counts its packets in the bundle's two queues, and closing says that it closes with the last.
	inFlight int
	closing  bool
	traffic  *Traffic
	// target and binding are nil while the flow leads nowhere.
	target  *Target
	binding *binding
	// first is the room for a binding, so that most packets touch no other memory.
	first binding
	// lapsed stay open, so that the server hears nothing of a rebind, and what it
	// still sends there is the network's loss and not this machine's.
	lapsed []*binding
	held   [][]byte
}

// A binding is an address that a flow has, or had. As behind a NAT, it lapses at
// each rebind of the network, and the next packet up is given another.
type binding struct {
	flow   *Flow
	socket transport.Socket
	// until is when it lapses, and heard when the server last sent to it.
	until, heard time.Duration
	used         bool
	number       int
}

// OpenFlow opens another flow over the path's links, from a new socket. It ends with the life at the latest.
func (p *Path) OpenFlow(now time.Duration, to *Target) (*Flow, error) {
	f := &Flow{path: p}
	if err := f.lead(now, to); err != nil {
		return nil, err
	}
	p.flows = append(p.flows, f)
	return f, nil
}

// End closes a flow that OpenFlow opened, once what it has sent is on its way to the server.
func (f *Flow) End() {
	f.OnPacket, f.closing = nil, true
	f.closeIfClear()
}

func (f *Flow) closeIfClear() {
	if f.closing && f.inFlight == 0 && f.binding != nil {
		f.closeSockets()
		f.path.flows = slices.DeleteFunc(f.path.flows, func(other *Flow) bool { return other == f })
	}
}

// lead sends on what the flow has held, from a new socket.
func (f *Flow) lead(now time.Duration, target *Target) error {
	f.closeSockets()
	if err := f.bind(now, &f.first, target); err != nil {
		return err
	}
	f.traffic = &f.path.bundle.hosted
	if !target.hosted {
		f.traffic = f.path.bundle.trafficTo(Destination{"udp", target.addr})
	}
	for _, packet := range f.held {
		f.offer(Up, now, packet)
	}
	f.held = nil
	return nil
}

func (f *Flow) bind(now time.Duration, b *binding, target *Target) error {
	p := f.path
	socket, err := p.bundle.station.Dial(p.Source, target.addr, b)
	if err != nil {
		return target.dialError(p.Source, err)
	}
	*b = binding{flow: f, socket: socket, number: p.nextSocket(), until: p.up.NextRebind(now + 1)}
	f.binding, f.target = b, target
	return nil
}

// rebind makes room by closing the socket that the server has left alone for longest.
func (f *Flow) rebind(now time.Duration) {
	p, old := f.path, f.binding
	if err := f.bind(now, new(binding), f.target); err != nil {
		p.bundle.noteFailure(err)
		return
	}
	f.lapsed = append(f.lapsed, old)
	if len(f.lapsed) > lapsedMax {
		quietest := slices.MinFunc(f.lapsed, func(a, b *binding) int { return cmp.Compare(a.heard, b.heard) })
		quietest.socket.Close()
		f.lapsed = slices.DeleteFunc(f.lapsed, func(b *binding) bool { return b == quietest })
	}
	p.Watchdog.Rebound(now)
}

func (f *Flow) closeSockets() {
	for _, b := range f.lapsed {
		b.socket.Close()
	}
	if f.binding != nil {
		f.binding.socket.Close()
	}
	f.target, f.binding, f.lapsed = nil, nil, nil
}

func (f *Flow) channel() watchdog.Channel {
	if f.target == nil {
		return 0
	}
	return watchdog.Channel(f.target.addr.Port())
}

// Send puts a datagram on the up link, and keeps no reference to it.
func (f *Flow) Send(now time.Duration, packet []byte) {
	p := f.path
	p.Watchdog.Sent(f.channel(), Up, now)
	p.recorder.Count(metric.PacketsUp, now, 1)
	p.recorder.Count(metric.BytesUp, now, len(packet))
	switch {
	case f.binding != nil:
		f.offer(Up, now, packet)
	case len(f.held) < heldMax:
		f.held = append(f.held, slices.Clone(packet))
	default:
		p.lose(now, Up, 1)
	}
}

// forward sends the server a packet that has crossed the up link.
func (f *Flow) forward(now time.Duration, packet []byte) {
	if f.binding == nil {
		return
	}
	if now >= f.binding.until {
		f.rebind(now)
	}
	b := f.binding
	if !b.used {
		b.used = true
		f.target.tried.raise()
		if f.path.OnAddress != nil {
			f.path.OnAddress(b.socket.Addr())
		}
	}
	f.traffic.add(len(packet))
	b.socket.Send(netip.AddrPort{}, packet)
	if f.path.OnPassed != nil {
		f.path.OnPassed(Up)
	}
}

func (b *binding) Receive(at time.Duration, _ netip.AddrPort, packet []byte) {
	f, p := b.flow, b.flow.path
	prefetch.Held(&p.Listener)
	b.heard = at
	f.target.answered.raise()
	if !p.Receiving || f.closing {
		return
	}
	f.traffic.add(len(packet))
	p.recorder.Count(metric.PacketsDown, at, 1)
	p.recorder.Count(metric.BytesDown, at, len(packet))
	if at < b.until {
		p.Watchdog.Sent(f.channel(), Down, at)
		f.offer(Down, at, packet)
	} else {
		p.bundle.Ledgers[Down].drop(netem.OldAddress, 1)
		p.transmitted(Transmission{At: at, Direction: Down, Bytes: len(packet), Drop: netem.OldAddress})
		b.tap(at, Down, packet, netem.Fate{Drop: netem.OldAddress})
	}
}

func (b *binding) Lost(at time.Duration, n int) { b.flow.path.lose(at, Down, n) }

func (f *Flow) offer(direction Direction, at time.Duration, packet []byte) {
	p := f.path
	link, ledger := &p.up, &p.bundle.Ledgers[direction]
	if direction == Down {
		link = &p.down
	}
	fate := link.Send(at, len(packet))
	p.Watchdog.Fate(direction, at, &fate)
	p.transmitted(Transmission{At: at, Direction: direction, Bytes: len(packet), Drop: fate.Drop, Delay: fate.Due[0] - at})
	if fate.Copies == 0 {
		ledger.drop(fate.Drop, 1)
		f.binding.tap(at, direction, packet, fate)
		return
	}
	queued := p.bundle.put(direction, fate, f, packet)
	f.inFlight += queued
	if direction == Down && f.Early && f.OnPacket != nil {
		for _, due := range fate.Due[:queued] {
			payload := slices.Clone(packet)
			fate.Damage(payload)
			f.OnPacket(due, payload)
		}
	}
	if queued < fate.Copies {
		p.recorder.CountCause(metric.PacketsDropped, at, metric.CauseMachine, fate.Copies-queued)
		fate.Copies = queued
	}
	f.binding.tap(at, direction, packet, fate)
}
