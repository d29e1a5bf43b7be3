package path

import (
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/path/relay"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/netem"
)

// A bundle has this room for each path, each way: over two minutes' worth of
// packets at 60 Hz. Any more count as dropped by the machine.
const (
	linkPacketsMax = 8192
	linkBytesMax   = 16 << 20
)

// A Bundle holds the packets in flight on a few paths, in the order that they are due.
type Bundle struct {
	// These three are by Direction.
	queues     [2]*netem.Queue[*Flow]
	spareBytes [2]int64
	Ledgers    [2]Ledger

	// traffic leaves out what goes to hosted matches, whose addresses tell nothing.
	traffic map[Destination]*Traffic
	hosted  Traffic
	station transport.Station
	// relay is nil until a path has streams, and failure is the first socket that this machine could not open.
	relay   *relay.Relay
	failure error
}

// A Ledger accounts for every datagram that goes one way:
//
//	Offered + Duplicated = Delivered + all of Dropped + those still on a link
type Ledger struct {
	Offered, Duplicated, Delivered, Corrupted int64
	// Bytes is of the payloads that were delivered.
	Bytes int64
	// Dropped is by netem.Drop, or ByMachine.
	Dropped [netem.OldAddress + 1]int64
}

// ByMachine is the cause of a drop that is not the network model's.
const ByMachine netem.Drop = 0

func (l *Ledger) drop(why netem.Drop, n int) {
	l.Offered += int64(n)
	l.Dropped[why] += int64(n)
}

// InFlight is how many should be on a link.
func (l *Ledger) InFlight() int64 {
	n := l.Offered + l.Duplicated - l.Delivered
	for _, dropped := range l.Dropped {
		n -= dropped
	}
	return n
}

// NewBundle makes room for so many paths, whose sockets will be the station's.
func NewBundle(station transport.Station, paths int) Bundle {
	b := Bundle{station: station, traffic: map[Destination]*Traffic{}}
	for d := range b.queues {
		b.queues[d], b.spareBytes[d] = netem.NewQueue[*Flow](paths*linkPacketsMax), int64(paths)*linkBytesMax
	}
	return b
}

// Init makes p a path of the bundle that leads nowhere yet.
func (b *Bundle) Init(p *Path, index int, network *netem.Network, seed uint64, recorder metric.Recorder) {
	*p = Path{Flow: Flow{path: p}, bundle: b, index: index, recorder: recorder}
	p.up, p.down = network.Links(seed)
}

// NextUp is when the next packet leaves an up link.
func (b *Bundle) NextUp() time.Duration { return b.queues[Up].Next() }

// NextDown is when the next packet leaves a down link.
func (b *Bundle) NextDown() time.Duration { return b.queues[Down].Next() }

// PopUp sends the packet that is due at NextUp, even if its bot is gone, and
// returns the index of its path.
func (b *Bundle) PopUp() (index int) {
	f, due, packet := b.pop(Up)
	f.forward(due, packet)
	f.closeIfClear()
	return f.path.index
}

// PopDown returns the packet that is due at NextDown, which is valid until the
// next call, and the index of its path. Its flow has been given it first.
func (b *Bundle) PopDown() (index int, packet []byte) {
	f, due, packet := b.pop(Down)
	if f.OnPacket != nil && !f.Early {
		f.OnPacket(due, packet)
	}
	f.closeIfClear()
	return f.path.index, packet
}

// put returns how many copies there was room for.
func (b *Bundle) put(direction Direction, fate netem.Fate, f *Flow, packet []byte) (queued int) {
	if b.spareBytes[direction] > 0 {
		queued = b.queues[direction].Put(fate, f, packet)
		b.spareBytes[direction] -= int64(queued * len(packet))
	}
	l := &b.Ledgers[direction]
	l.Offered++
	l.Duplicated += int64(fate.Copies - 1)
	l.Dropped[ByMachine] += int64(fate.Copies - queued)
	if fate.Corrupt {
		l.Corrupted += int64(queued)
	}
	return queued
}

func (b *Bundle) pop(direction Direction) (_ *Flow, due time.Duration, _ []byte) {
	queue, l := b.queues[direction], &b.Ledgers[direction]
	packet, _ := queue.Pop(queue.Next())
	packet.Tag.inFlight--
	b.spareBytes[direction] += int64(len(packet.Data))
	packet.Tag.path.Watchdog.Delivered(packet.Tag.channel(), direction, packet.Due)
	l.Delivered++
	l.Bytes += int64(len(packet.Data))
	return packet.Tag, packet.Due, packet.Data
}

// Balances reports whether every packet that was offered to a link is accounted for.
func (b *Bundle) Balances() bool {
	return b.Ledgers[Up].InFlight() == int64(b.queues[Up].Len()) && b.Ledgers[Down].InFlight() == int64(b.queues[Down].Len())
}
