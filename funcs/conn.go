package funcs

import (
	"math"
	"net"
	"net/netip"
	"os"
	"sync"
	"time"

	"github.com/pion/transport/v3/deadline"

	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// unreadMax stands for a socket's buffer, in datagrams.
const unreadMax = 256

// A packetConn is a bot's socket for datagrams.
type packetConn struct {
	life     *life
	local    *net.UDPAddr
	deadline *deadline.Deadline
	// server is the flow to where it was dialled, and others has the rest by netip.AddrPort.
	server *packetFlow
	others sync.Map
	// unread and spare pass the same buffers back and forth.
	unread chan datagram
	spare  chan []byte
	closed chan struct{}
	close  func()
}

type datagram struct {
	payload []byte
	from    *net.UDPAddr
}

// packetConns are those of one life that are open.
type packetConns struct {
	mu      sync.Mutex
	open    map[*packetConn]bool
	dialled int
	over    bool
}

// add returns how many were dialled before.
func (cs *packetConns) add(c *packetConn) int {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.over {
		c.close()
	} else if cs.open == nil {
		cs.open = map[*packetConn]bool{c: true}
	} else {
		cs.open[c] = true
	}
	cs.dialled++
	return cs.dialled - 1
}

func (cs *packetConns) remove(c *packetConn) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	delete(cs.open, c)
}

func (cs *packetConns) closeAll() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for c := range cs.open {
		c.close()
	}
	cs.open, cs.over = nil, true
}

func (l *life) dialPackets(to *path.Target) *packetConn {
	c := &packetConn{
		life: l, local: net.UDPAddrFromAddrPort(l.local), deadline: deadline.New(),
		unread: make(chan datagram, unreadMax), spare: make(chan []byte, 4), closed: make(chan struct{}),
	}
	c.close, c.server = sync.OnceFunc(func() { close(c.closed) }), newPacketFlow(c, to)
	earlier := l.conns.add(c)
	c.server.isPathsOwn = earlier == 0 && to == l.target
	if !c.server.isPathsOwn { // as behind a NAT, the server sees another port
		c.local.Port = 1 + (c.local.Port+earlier)%math.MaxUint16
	}
	return c
}

// deliver reports whether there was room.
func (c *packetConn) deliver(packet []byte, from *net.UDPAddr) bool {
	var buffer []byte
	select {
	case buffer = <-c.spare:
	default:
	}
	select {
	case c.unread <- datagram{append(buffer[:0], packet...), from}:
		return true
	default:
		return chans.IsClosed(c.closed)
	}
}

func (c *packetConn) ReadFrom(p []byte) (int, net.Addr, error) {
	select {
	case got := <-c.unread:
		n := copy(p, got.payload)
		select {
		case c.spare <- got.payload:
		default:
		}
		return n, got.from, nil
	case <-c.deadline.Done():
		return 0, nil, c.failure("read", os.ErrDeadlineExceeded)
	case <-c.closed:
		return 0, nil, c.failure("read", net.ErrClosed)
	}
}

func (c *packetConn) Read(p []byte) (int, error) {
	n, _, err := c.ReadFrom(p)
	return n, err
}

func (c *packetConn) Write(p []byte) (int, error) { return c.WriteTo(p, nil) }

// WriteTo takes anything but a *net.UDPAddr for the address that was dialled.
func (c *packetConn) WriteTo(p []byte, to net.Addr) (int, error) {
	if chans.IsClosed(c.closed) {
		return 0, c.failure("write", net.ErrClosed)
	}
	f, err := c.flowTo(to)
	if err != nil {
		return 0, err
	}
	if l := c.life; l.sent.Put(f, l.game.run.Now(), netip.AddrPort{}, p) {
		l.Wake()
	} else {
		l.unsent.Add(1)
	}
	return len(p), nil
}

func (c *packetConn) flowTo(to net.Addr) (*packetFlow, error) {
	udp, _ := to.(*net.UDPAddr)
	at := transport.Unmapped(udp.AddrPort())
	if udp == nil || at == c.server.addr.AddrPort() {
		return c.server, nil
	}
	f, known := c.others.Load(at)
	if !known {
		target, err := c.life.find(c.life.game.ctx, at.String())
		if err != nil {
			return nil, err
		}
		f, _ = c.others.LoadOrStore(at, newPacketFlow(c, target))
	}
	return f.(*packetFlow), nil
}

func (c *packetConn) failure(op string, err error) error {
	return &net.OpError{Op: op, Net: "udp", Addr: c.server.addr, Err: err}
}

func (c *packetConn) Close() error {
	c.close()
	c.life.conns.remove(c)
	c.server.end()
	for _, f := range c.others.Range {
		f.(*packetFlow).end()
	}
	return nil
}

func (c *packetConn) LocalAddr() net.Addr  { return c.local }
func (c *packetConn) RemoteAddr() net.Addr { return c.server.addr }

func (c *packetConn) SetDeadline(t time.Time) error { return c.SetReadDeadline(t) }

func (c *packetConn) SetReadDeadline(t time.Time) error {
	c.deadline.Set(t)
	return nil
}

// A write never waits, and there are no buffers to size.
func (*packetConn) SetWriteDeadline(time.Time) error { return nil }
func (*packetConn) SetReadBuffer(int) error          { return nil }
func (*packetConn) SetWriteBuffer(int) error         { return nil }
