package exec

import (
	"net"
	"net/netip"
	"slices"
	"sort"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// gatewayFiles is what a gateway holds open beside its sockets.
const gatewayFiles = 2

// A gateway has the sockets that one client talks to on the virtual clock. They are polled
// after each of its turns, and by no one else, because the client may be ahead of its bots.
type gateway struct {
	station transport.Station
	poller  *transport.Poller
	// owner is nil before the client has started and after it has ended.
	owner gatewayOwner
	// incoming has the datagrams that are on their way to the client, in the order that they arrive.
	incoming []datagram
	// users counts the listeners and connections, and the client itself. The last closes the poller.
	users int
	// cannotAccept says that a listener has failed, and so is ready for ever.
	cannotAccept bool
}

// A gatewayOwner runs a gateway's client.
type gatewayOwner interface {
	// await returns once the client stands still.
	await()
	// postpone keeps an effect of the present turn until the run's clock reaches that turn.
	postpone(effect func())
	// hold makes the present turn the last until then, since the client may be waiting for an answer.
	hold()
	// reschedule follows a change to the incoming datagrams.
	reschedule()
	now() time.Duration
}

type datagram struct {
	due     time.Duration
	from    *gatewaySocket
	to      netip.AddrPort
	payload []byte
}

func (d datagram) send() { d.from.Send(d.to, d.payload) }

func newGateway() (*gateway, error) {
	station, err := transport.Scheduled(func() time.Duration { return 0 }).NewStation() // Its stamps are not used.
	if err != nil {
		return nil, err
	}
	return &gateway{station: station, poller: transport.NewPoller(), users: 1}, nil
}

// poll finds what the client has sent.
func (g *gateway) poll() {
	g.station.Poll()
	for active := true; active && !g.cannotAccept; {
		active = g.poller.Poll()
	}
}

func (g *gateway) await() {
	if g.owner != nil {
		g.owner.await()
	}
}

// close follows the client's end. Its connections stay until their links have emptied them.
func (g *gateway) close() {
	_ = g.station.Close() // nothing is lost with it
	g.owner, g.incoming = nil, nil
	g.release()
}

func (g *gateway) release() {
	g.users--
	if g.users == 0 {
		g.poller.Close()
	}
}

// nextDue is when the first of the incoming datagrams arrives.
func (g *gateway) nextDue() time.Duration {
	if len(g.incoming) == 0 {
		return driver.Never
	}
	return g.incoming[0].due
}

// takeBefore removes the datagrams that arrive before a time.
func (g *gateway) takeBefore(until time.Duration) []datagram {
	n := g.countBefore(until)
	taken := slices.Clone(g.incoming[:n])
	g.incoming = slices.Delete(g.incoming, 0, n)
	return taken
}

func (g *gateway) countBefore(until time.Duration) int {
	return sort.Search(len(g.incoming), func(i int) bool { return g.incoming[i].due >= until })
}

// A gatewaySocket passes on each datagram at the time of the turn that sent it.
type gatewaySocket struct {
	transport.Socket
	gateway  *gateway
	receiver transport.Receiver
	// urgent says that its datagrams are answered at once, and not over a link.
	urgent, closed bool
}

func (g *gateway) listen(at netip.AddrPort, r transport.Receiver, urgent bool) (_ *gatewaySocket, err error) {
	g.await()
	s := &gatewaySocket{gateway: g, receiver: r, urgent: urgent}
	s.Socket, err = g.station.Listen(at, s)
	return s, err
}

func (s *gatewaySocket) Receive(_ time.Duration, from netip.AddrPort, packet []byte) {
	payload := slices.Clone(packet)
	s.postpone(func(now time.Duration) { s.receiver.Receive(now, from, payload) })
}

func (s *gatewaySocket) Lost(_ time.Duration, count int) {
	s.postpone(func(now time.Duration) { s.receiver.Lost(now, count) })
}

func (s *gatewaySocket) postpone(effect func(now time.Duration)) {
	owner := s.gateway.owner
	if s.urgent {
		owner.hold()
	}
	owner.postpone(func() {
		if !s.closed && s.gateway.owner != nil {
			effect(owner.now())
		}
	})
}

// sendAt keeps the payload, and has the client get it when it is due.
func (s *gatewaySocket) sendAt(due time.Duration, to netip.AddrPort, payload []byte) {
	g := s.gateway
	if g.owner != nil && !s.closed {
		g.incoming = slices.Insert(g.incoming, g.countBefore(due+1), datagram{due, s, to, payload})
		g.owner.reschedule()
	}
}

func (s *gatewaySocket) Close() error {
	g := s.gateway
	g.await()
	s.closed = true
	g.incoming = slices.DeleteFunc(g.incoming, func(d datagram) bool { return d.from == s })
	return s.Socket.Close()
}

// Accept hands over each of a listener's connections at the time of the turn that made it.
func (g *gateway) Accept(listener *net.TCPListener, accept transport.Acceptor) (stop func(), err error) {
	g.await()
	stopped := false
	stopAccepting, err := g.poller.Accept(listener, func(stream transport.Stream, from netip.AddrPort, err error) {
		if err == nil {
			stream = g.adopt(stream)
		} else {
			g.cannotAccept = true
		}
		g.owner.hold()
		g.owner.postpone(func() {
			if !stopped && g.owner != nil {
				accept(stream, from, err)
			} else if err == nil {
				stream.Close(true)
			}
		})
	})
	if err != nil {
		return nil, err
	}
	g.users++
	return func() {
		g.await()
		stopped = true
		stopAccepting()
		g.release()
	}, nil
}

// A gatewayStream is one of the client's connections, which is touched only while the client stands still.
type gatewayStream struct {
	transport.Stream
	gateway *gateway
	ready   func()
	// unread says that a Read may find something. Otherwise it need not wait for the client.
	unread, closed bool
}

func (g *gateway) adopt(stream transport.Stream) *gatewayStream {
	s := &gatewayStream{Stream: stream, gateway: g, ready: func() {}}
	stream.Notify(func() {
		g.owner.hold()
		g.owner.postpone(func() {
			s.unread = true
			s.ready()
		})
	})
	g.users++
	return s
}

func (s *gatewayStream) Notify(ready func()) { s.ready = ready }

func (s *gatewayStream) Read(p []byte) (int, error) {
	if !s.unread {
		return 0, nil
	}
	s.gateway.await()
	n, err := s.Stream.Read(p)
	s.unread = n > 0 || err != nil
	return n, err
}

func (s *gatewayStream) Write(p []byte) (int, error) {
	s.gateway.await()
	return s.Stream.Write(p)
}

func (s *gatewayStream) CloseWrite() bool {
	s.gateway.await()
	return s.Stream.CloseWrite()
}

func (s *gatewayStream) Close(reset bool) {
	if !s.closed {
		s.gateway.await()
		s.closed = true
		s.Stream.Close(reset)
		s.gateway.release()
	}
}
