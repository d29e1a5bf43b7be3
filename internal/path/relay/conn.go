package relay

import (
	"cmp"
	"errors"
	"io"
	"net/netip"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/internal/path/tcp"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// turnBytes is the most that a stream is read in one Poll, so that a flood cannot hold it.
const turnBytes = 64 << 10

var buffers = sync.Pool{New: func() any { return new([turnBytes]byte) }}

// A conn joins a client's stream to the server's.
type conn struct {
	link           *Link
	model          *tcp.Conn
	observer       ConnObserver // may be nil
	client, server end
	// to is nil while the connection follows its link's server.
	to *Server
	// from is where the server sees it, once that is known.
	from netip.AddrPort
	// posted says that the next Poll serves it, whether or not a stream is ready.
	posted, closed bool
}

// An end is a stream, with the flow that it feeds and the one that feeds it.
type end struct {
	stream transport.Stream // the server's is nil until the handshake is over
	// sends is the direction of in, and takes that of out.
	sends, takes tcp.Direction
	in, out      *tcp.Flow
	// starved says that it has not been read for want of room.
	starved bool
	// drained says that it has no more to send, shut that it has been given
	// all, and broken that its peer is gone.
	drained, shut, broken bool
}

func newConn(l *Link, client transport.Stream, to *Server) *conn {
	m := l.model.DialTapped(l.relay.clock(), l.tapFor(to))
	c := &conn{
		link: l, model: m, to: to, observer: l.observer.Opened(l.relay.clock()),
		client: end{stream: client, sends: tcp.Up, takes: tcp.Down, in: &m.Up, out: &m.Down},
		server: end{sends: tcp.Down, takes: tcp.Up, in: &m.Down, out: &m.Up},
	}
	client.Notify(c.serve)
	return c
}

// serve is called from Poll, when a stream is ready.
func (c *conn) serve() {
	if c.closed {
		return
	}
	c.read(&c.client)
	c.read(&c.server)
	c.link.advance(c.link.relay.clock())
}

func (c *conn) serveSoon() {
	if !c.posted {
		c.posted = true
		c.link.relay.poller.Post(func() {
			c.posted = false
			c.serve()
		})
	}
}

func (c *conn) read(e *end) {
	if e.stream == nil || e.drained {
		return
	}
	buffer := buffers.Get().(*[turnBytes]byte)
	defer buffers.Put(buffer)
	for budget := turnBytes; budget > 0; {
		room := min(e.in.Room(), budget)
		e.starved = room == 0
		if e.starved {
			return
		}
		n, err := e.stream.Read(buffer[:room])
		if err != nil {
			c.drain(e, c.link.relay.clock(), err)
		}
		if n == 0 {
			return
		}
		now := c.link.relay.clock() // after the read, or a stall of ours would shorten the delay
		if n == room {              // its writer may be waiting for room
			c.link.observer.Passed(e.takes)
		}
		c.link.observer.Entered(e.sends, now, n)
		if c.observer != nil {
			c.observer.Wrote(e.sends, now, buffer[:n])
		}
		if to := c.destination(); to != nil {
			to.Observer.Carried(e.sends, n)
		}
		budget -= e.in.Write(now, buffer[:n])
	}
	c.serveSoon()
}

// drain passes on how a stream has ended.
func (c *conn) drain(e *end, now time.Duration, err error) {
	if failure, ok := errors.AsType[*transport.DialError](err); ok {
		c.to.Observer.Unreachable(failure)
	}
	if e == &c.server && !c.client.drained && c.observer != nil {
		c.observer.HungUp(now)
	}
	if c.observer != nil {
		c.observer.Closed(now)
	}
	e.drained, e.broken = true, e.broken || !errors.Is(err, io.EOF)
	if e.broken {
		e.in.Reset(now)
	} else {
		e.in.CloseWrite(now)
	}
}

// flush gives both ends what has crossed the link.
func (c *conn) flush(now time.Duration) {
	if c.model.TimedOut() {
		c.strand(now)
		c.close(true)
		return
	}
	if c.server.stream == nil && c.model.Accepted() && c.destination() != nil {
		c.dial(c.destination())
	}
	if c.server.stream == nil {
		return
	}
	if !c.from.IsValid() {
		c.from = c.server.stream.Addr()
		c.to.Observer.Dialled(c.from)
	}
	if reset := c.write(&c.server, now) || c.write(&c.client, now); reset || c.client.shut && c.server.shut {
		c.close(reset)
		return
	}
	if c.client.hungry() || c.server.hungry() {
		c.serveSoon()
	}
}

func (e *end) hungry() bool { return e.starved && e.in.Room() > 0 }

func (c *conn) destination() *Server { return cmp.Or(c.to, c.link.server) }

func (c *conn) dial(server *Server) {
	poller := c.link.relay.poller
	if server.Dial != nil {
		c.server.stream = poller.Dial(server.Dial)
	} else {
		c.server.stream = poller.DialTCP(server.Addr, server.Source)
	}
	c.to = server
	c.server.stream.Notify(c.serve)
	c.link.observer.Passed(tcp.Up)
	c.serveSoon() // it may have failed already
}

// write reports whether a reset has had its turn.
func (c *conn) write(e *end, now time.Duration) (reset bool) {
	data, ending := e.out.Peek()
	n := len(data)
	if n > 0 && !e.broken {
		var err error
		if n, err = e.stream.Write(data); err != nil {
			n, e.broken = len(data), true
			if e.drained {
				e.in.Reset(now)
			} else {
				c.serveSoon() // what it sent before it broke goes first
			}
		}
		if n > 0 {
			c.link.observer.Passed(e.takes)
		}
	}
	if n > 0 && c.observer != nil {
		c.observer.Took(e.takes, now)
	}
	e.out.Discard(n)
	if n < len(data) {
		return false
	}
	if errors.Is(ending, io.EOF) && !e.shut {
		e.shut = e.broken || e.stream.CloseWrite()
		c.link.observer.Passed(e.takes)
	}
	return errors.Is(ending, tcp.ErrReset)
}

func (c *conn) strand(now time.Duration) {
	for _, e := range [...]*end{&c.client, &c.server} {
		for written := range e.in.Waiting {
			c.link.observer.Stranded(e.sends, written, now)
		}
	}
}

func (c *conn) close(reset bool) {
	c.closed = true
	c.model.Close()
	if c.observer != nil {
		c.observer.Closed(c.link.relay.clock())
	}
	for _, e := range [...]*end{&c.client, &c.server} {
		if e.stream != nil {
			e.stream.Close(reset)
			c.link.observer.Passed(e.takes)
		}
	}
}
