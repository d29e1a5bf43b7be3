package funcs

import (
	"net"
	"net/netip"
	"os"
	"sync"
	"time"

	"github.com/pion/transport/v3/deadline"

	"github.com/loadbot-project/loadbot/internal/base/chans"
)

// unreadMax stands for a socket's buffer, in datagrams.
const unreadMax = 256

// A packetConn is a bot's end of its link for datagrams.
type packetConn struct {
	life     *life
	local    *net.UDPAddr
	server   *net.UDPAddr
	deadline *deadline.Deadline
	// unread and spare pass the same buffers back and forth.
	unread, spare chan []byte
	closed        chan struct{}
	close         func()
}

func (l *life) dialPackets() *packetConn {
	c := &packetConn{
		life: l, local: net.UDPAddrFromAddrPort(l.local), server: net.UDPAddrFromAddrPort(l.server), deadline: deadline.New(),
		unread: make(chan []byte, unreadMax), spare: make(chan []byte, 4), closed: make(chan struct{}),
	}
	c.close = sync.OnceFunc(func() { close(c.closed) })
	if earlier := l.conn.Swap(c); earlier != nil {
		earlier.close()
	}
	if l.over.Load() {
		c.close()
	}
	return c
}

// deliver reports whether there was room.
func (c *packetConn) deliver(packet []byte) bool {
	var buffer []byte
	select {
	case buffer = <-c.spare:
	default:
	}
	select {
	case c.unread <- append(buffer[:0], packet...):
		return true
	default:
		return chans.IsClosed(c.closed)
	}
}

func (c *packetConn) Read(p []byte) (int, error) {
	select {
	case packet := <-c.unread:
		n := copy(p, packet)
		select {
		case c.spare <- packet:
		default:
		}
		return n, nil
	case <-c.deadline.Done():
		return 0, c.failure("read", os.ErrDeadlineExceeded)
	case <-c.closed:
		return 0, c.failure("read", net.ErrClosed)
	}
}

func (c *packetConn) Write(p []byte) (int, error) {
	if chans.IsClosed(c.closed) {
		return 0, c.failure("write", net.ErrClosed)
	}
	if l := c.life; l.sent.Put(struct{}{}, l.game.run.Now(), netip.AddrPort{}, p) {
		l.Wake()
	} else {
		l.unsent.Add(1)
	}
	return len(p), nil
}

func (c *packetConn) failure(op string, err error) error {
	return &net.OpError{Op: op, Net: "udp", Addr: c.server, Err: err}
}

func (c *packetConn) ReadFrom(p []byte) (int, net.Addr, error) {
	n, err := c.Read(p)
	return n, c.server, err
}

func (c *packetConn) WriteTo(p []byte, _ net.Addr) (int, error) { return c.Write(p) }

func (c *packetConn) Close() error {
	c.close()
	return nil
}

func (c *packetConn) LocalAddr() net.Addr  { return c.local }
func (c *packetConn) RemoteAddr() net.Addr { return c.server }

func (c *packetConn) SetDeadline(t time.Time) error { return c.SetReadDeadline(t) }

func (c *packetConn) SetReadDeadline(t time.Time) error {
	c.deadline.Set(t)
	return nil
}

// A write never waits, and there are no buffers to size.
func (*packetConn) SetWriteDeadline(time.Time) error { return nil }
func (*packetConn) SetReadBuffer(int) error          { return nil }
func (*packetConn) SetWriteBuffer(int) error         { return nil }
