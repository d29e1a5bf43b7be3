package relay

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/deadline"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/netem"
)

// connsMax bounds a client's connections at once. Any more are reset.
const connsMax = 64

// A Server is where a connection goes.
type Server struct {
	Addr netip.AddrPort
	// Source, if valid, is the local address to connect from.
	Source netip.Addr
	// Dial, unless nil, takes the place of the machine's network.
	Dial     transport.Dialer
	Observer ServerObserver
}

// A ServerObserver is told of the connections to one server.
type ServerObserver interface {
	// Dialled takes where the server sees a connection come from, and is called again as long as that is zero.
	Dialled(from netip.AddrPort)
	// Carried says that a write of one end has entered the link.
	Carried(direction tcp.Direction, bytes int)
	// Unreachable says that the server took no connection.
	Unreachable(*transport.DialError)
}

// An Observer is told what happens on a link.
type Observer interface {
	tcp.Observer
	// Opened says that the client has made a connection. It returns what observes that one, or nil.
	Opened(at time.Duration) ConnObserver
	// Entered says that bytes from one end have entered the link.
	Entered(direction tcp.Direction, at time.Duration, bytes int)
	// Passed says that the end which the direction leads to has been given something
	// to wake for: a connection, bytes, room for more, or a close.
	Passed(direction tcp.Direction)
	// Stranded tells of each write that was still on the link when its time ran out.
	Stranded(direction tcp.Direction, written, at time.Duration)
	// Rebound says that the client's address has changed, which has reset its connections.
	Rebound(at time.Duration)
	// Closed says that the link has closed by itself, after CloseBy.
	Closed(at time.Duration)
}

// A ConnObserver is told what the programs do with one connection.
type ConnObserver interface {
	// Wrote takes the bytes that have entered the link, which are only valid during the call.
	Wrote(direction tcp.Direction, at time.Duration, data []byte)
	// HungUp says that the server has closed or refused the connection before the client closed it.
	HungUp(at time.Duration)
	// Took says that bytes have reached the end that the direction leads to.
	Took(direction tcp.Direction, at time.Duration)
	// Closed says that an end has no more to send, or that the connection is gone. It may come more than once.
	Closed(at time.Duration)
}

// A Link carries the connections of one client.
type Link struct {
	// NewTap, unless nil, gives each connection its tap. The address is not valid for one that waits for a server.
	NewTap func(server netip.AddrPort) tcp.Tap

	relay    *Relay
	model    *tcp.Link
	up, down *netem.Link
	observer Observer
	conns    []*conn
	// server is for the connections that name none.
	server *Server
	// The link closes with its last connection once it is closing, and at closeAt at the latest.
	closing bool
	closeAt time.Duration
	// rebindAt is when the connections that are open lose their address.
	rebindAt time.Duration
	due      deadline.Entry[*Link]

	// mu guards closed against Dial, and only the relay's goroutine writes it.
	mu     sync.Mutex
	closed bool
}

// NewLink returns a link that leads nowhere yet.
func (r *Relay) NewLink(up, down *netem.Link, observer Observer) *Link {
	l := &Link{relay: r, model: tcp.NewLink(up, down, observer), up: up, down: down, observer: observer, closeAt: driver.Never, rebindAt: driver.Never}
	r.links.Add(&l.due, l, driver.Never)
	return l
}

// Lead sends to a server the connections that wait for one, and all later ones that name none.
func (l *Link) Lead(now time.Duration, server *Server) {
	l.server = server
	if len(l.conns) > 0 {
		l.wakeBy(now)
	}
}

// Dial opens a connection for a client in this process, to the link's server if to is nil. It
// may be called from any goroutine. As with a socket to the relay, the first bytes wait for the handshake.
func (l *Link) Dial(to *Server) (net.Conn, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, net.ErrClosed
	}
	nowhere := netip.AddrPortFrom(netip.IPv4Unspecified(), 0)
	client, ours := transport.Pipe(nowhere, nowhere)
	stream := l.relay.poller.Adopt(ours)
	l.relay.poller.Post(func() { l.add(stream, to) })
	return client, nil
}

// Attach is Dial for a client on the relay's own goroutine.
func (l *Link) Attach(client *transport.LocalStream, to *Server) {
	l.relay.poller.Attach(client)
	l.relay.poller.Post(func() { l.add(client, to) })
}

func (l *Link) add(client transport.Stream, to *Server) {
	if l.closed || len(l.conns) == connsMax {
		client.Close(true)
		return
	}
	if len(l.conns) == 0 {
		l.rebindAt = l.up.NextRebind(l.relay.clock() + 1)
	}
	c := newConn(l, client, to)
	l.conns = append(l.conns, c)
	c.serve()
}

func (l *Link) tapFor(to *Server) tcp.Tap {
	if l.NewTap == nil {
		return nil
	}
	return l.NewTap(cmp.Or(to, l.server, &Server{}).Addr)
}

// Next is when the link next has something to do, or Never.
func (l *Link) Next() time.Duration { return l.due.At() }

// CloseBy has the link close with its last connection, and reset those that are left at the given time.
func (l *Link) CloseBy(now, at time.Duration) {
	l.closing, l.closeAt = true, at
	if !l.closed {
		l.wakeBy(now)
	}
}

// Switch puts the connections on other links.
func (l *Link) Switch(now time.Duration, up, down netem.Link) {
	*l.up, *l.down = up, down
	l.rebindAt = l.up.NextRebind(now)
	l.wakeBy(now)
}

func (l *Link) advance(until time.Duration) {
	until = min(until, l.closeAt)
	l.model.Advance(until)
	for _, c := range l.conns {
		c.flush(until)
	}
	l.review(until)
}

// review follows each change to the link's connections.
func (l *Link) review(now time.Duration) {
	l.conns = slices.DeleteFunc(l.conns, func(c *conn) bool { return c.closed })
	if now >= l.rebindAt {
		l.rebind(now)
	}
	if !l.closing || len(l.conns) > 0 && now < l.closeAt {
		l.relay.links.Move(&l.due, min(l.model.Next(), l.closeAt, l.rebindAt))
		return
	}
	for _, c := range l.conns {
		c.strand(now)
	}
	l.close()
	l.observer.Closed(now)
}

// rebind resets every connection, since TCP knows one by its addresses.
func (l *Link) rebind(now time.Duration) {
	l.rebindAt = driver.Never
	if len(l.conns) == 0 {
		return
	}
	for _, c := range l.conns {
		c.strand(now)
		c.close(true)
	}
	l.conns = nil
	l.observer.Rebound(now)
}

func (l *Link) wakeBy(now time.Duration) { l.relay.links.Move(&l.due, min(l.due.At(), now)) }

func (l *Link) close() {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	for _, c := range l.conns {
		c.close(true)
	}
	l.relay.links.Remove(&l.due)
}
