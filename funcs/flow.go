package funcs

import (
	"net"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/path"
)

// endMark comes in the place of a sender, to say that a flow ends.
var endMark = netip.AddrPortFrom(netip.IPv4Unspecified(), 0)

// A packetFlow joins a connection to one destination. Its path.Flow belongs to the
// worker, which opens it at the first datagram.
type packetFlow struct {
	conn   *packetConn
	target *path.Target
	addr   *net.UDPAddr
	// isPathsOwn says that it takes the flow that the engine has opened for the life.
	isPathsOwn bool
	flow       *path.Flow
}

// newPacketFlow takes nil for a bot that has no server.
func newPacketFlow(c *packetConn, to *path.Target) *packetFlow {
	f := &packetFlow{conn: c, target: to, addr: new(net.UDPAddr)}
	if to != nil {
		f.addr = net.UDPAddrFromAddrPort(to.Addr())
	}
	return f
}

// end comes after what has been written. If there is no room to say so, the flow ends with the life.
func (f *packetFlow) end() { f.conn.life.sent.Put(f, 0, endMark, nil) }

func (f *packetFlow) send(at time.Duration, mark netip.AddrPort, packet []byte) {
	if mark == endMark {
		if f.flow != nil && !f.isPathsOwn {
			f.flow.End()
		}
		f.flow = nil
		return
	}
	if f.flow == nil {
		if err := f.open(at); err != nil {
			f.conn.life.game.run.Abort(err)
			return
		}
	}
	f.flow.Send(at, packet)
}

func (f *packetFlow) open(now time.Duration) (err error) {
	p := f.conn.life.Path
	if f.isPathsOwn || f.target == nil {
		f.flow, f.isPathsOwn = &p.Flow, true
	} else if f.flow, err = p.OpenFlow(now, f.target); err != nil {
		return err
	}
	f.flow.OnPacket = f.deliver
	return nil
}

func (f *packetFlow) deliver(at time.Duration, packet []byte) {
	if !f.conn.deliver(packet, f.addr) {
		f.conn.life.config.Recorder.CountCause(metric.PacketsDropped, at, metric.CauseMachine, 1)
	}
}
