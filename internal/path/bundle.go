package path

import (
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/path/relay"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/netem"
)

// linkPacketsMax bounds the packets on one bot's link, each way: over two
// minutes' worth at 60 Hz. Any more count as dropped by the machine.
const linkPacketsMax = 8192

// A Bundle holds the packets in flight on a few paths, in the order that they are due.
type Bundle struct {
	up, down *netem.Queue[*Path]
	station  transport.Station
	ledger   ledger
	// relay is nil until a path has streams, and failure is the first socket that this machine could not open.
	relay   *relay.Relay
	failure error
}

// A ledger accounts for every packet that is offered to a link:
//
//	offered + duplicated = delivered + modelDrops + machineDrops + packets still on a link
type ledger struct {
	offered, duplicated, delivered, modelDrops, machineDrops int64
}

// NewBundle makes room for so many paths, whose sockets will be the station's.
func NewBundle(station transport.Station, paths int) Bundle {
	limit := paths * linkPacketsMax
	return Bundle{up: netem.NewQueue[*Path](limit), down: netem.NewQueue[*Path](limit), station: station}
}

// NewPath returns a path that leads nowhere yet. It must not be copied once it is in use.
func (b *Bundle) NewPath(index int, network *netem.Network, seed uint64, recorder metric.Recorder) Path {
	p := Path{bundle: b, index: index, recorder: recorder}
	p.up, p.down = network.Links(seed)
	if p.up.NextRebind(0) != driver.Never {
		p.nat = new(nat)
	}
	return p
}

// NextUp is when the next packet leaves an up link.
func (b *Bundle) NextUp() time.Duration { return b.up.Next() }

// NextDown is when the next packet leaves a down link.
func (b *Bundle) NextDown() time.Duration { return b.down.Next() }

// PopUp sends the packet that is due at NextUp, even if its bot is gone, and
// returns the index of its path.
func (b *Bundle) PopUp() (index int) {
	due := b.up.Next()
	p, packet := b.pop(b.up)
	if p.socket != nil {
		if p.nat != nil && due >= p.nat.current().until {
			p.rebind(due)
		}
		p.target.tried.raise()
		p.socket.Send(netip.AddrPort{}, packet)
		if p.OnPassed != nil {
			p.OnPassed(Up)
		}
	}
	return p.index
}

// PopDown returns the packet that is due at NextDown, which is valid until the
// next call, and the index of its path.
func (b *Bundle) PopDown() (index int, packet []byte) {
	due := b.down.Next()
	p, packet := b.pop(b.down)
	p.History.Heard.note(due)
	return p.index, packet
}

func (b *Bundle) pop(queue *netem.Queue[*Path]) (*Path, []byte) {
	packet, _ := queue.Pop(queue.Next())
	packet.Tag.inFlight--
	b.ledger.delivered++
	return packet.Tag, packet.Data
}

// Balances reports whether every packet that was offered to a link is accounted for.
func (b *Bundle) Balances() bool {
	l := b.ledger
	return l.offered+l.duplicated == l.delivered+l.modelDrops+l.machineDrops+int64(b.up.Len()+b.down.Len())
}
