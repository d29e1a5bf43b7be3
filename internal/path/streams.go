package path

import (
	"net"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/path/relay"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// streamLinger is how long a life's connections have to close by themselves after it.
const streamLinger = 2 * time.Second

var directionNames = [...]string{tcp.Up: metric.DirectionUp, tcp.Down: metric.DirectionDown}

// Streams are the connections of one life, which share the path's links.
type Streams struct {
	// OnSent, unless nil, is told when the bot's bytes enter the link, and OnHeard when the server's leave it, unless they are an HTTP error.
	OnSent, OnHeard func(at time.Duration)

	// Poller, unless nil, serves the bot's ends of the connections that Listen takes, in place of the bundle's.
	Poller relay.Poller

	path          *Path
	link          *relay.Link
	stopListening []func()
	// ended is when the life did, or Never.
	ended time.Duration
}

// Streams returns those of the present life.
func (p *Path) Streams() *Streams {
	if p.streams == nil {
		if p.bundle.relay == nil {
			p.bundle.relay = relay.New()
		}
		p.streams = &Streams{path: p, ended: driver.Never}
		p.streams.link = p.bundle.relay.NewLink(&p.up, &p.down, (*streamObserver)(p.streams))
		if p.Tap != nil {
			p.streams.link.NewTap = p.tapConnection
		}
		p.leadStreams(0)
	}
	return p.streams
}

func (p *Path) leadStreams(now time.Duration) {
	if p.streams != nil && p.target != nil {
		p.streams.Through(now, nil)
	}
}

// Through has the path's target reached by a dialer, as one in memory is, or at nil by the machine's network.
func (s *Streams) Through(now time.Duration, dial transport.Dialer) {
	s.link.Lead(now, s.path.server(s.path.target, dial))
}

// server is nil, which follows the path's target, if to is.
func (s *Streams) server(to *Target) *relay.Server {
	if to == nil {
		return nil
	}
	return s.path.server(to, nil)
}

// Dial opens a connection for a bot in this process, to the path's target if to is nil.
// It may be called from any goroutine, and fails once the life has ended.
func (s *Streams) Dial(to *Target) (net.Conn, error) { return s.link.Dial(s.server(to)) }

// Attach is Dial for a bot on the path's own goroutine.
func (s *Streams) Attach(client *transport.LocalStream, to *Target) {
	s.link.Attach(client, s.server(to))
}

// Listen takes connections of the bot's own program at an address, which it returns
// with its port. They go to the path's target if to is nil.
func (s *Streams) Listen(at netip.AddrPort, to *Target) (netip.AddrPort, error) {
	listener, err := transport.ListenTCP(at.String())
	if err != nil {
		return at, err
	}
	stop, err := s.path.bundle.relay.Accept(s.Poller, listener, s.server(to), s.admit, s.path.bundle.noteFailure)
	if err != nil {
		return at, err
	}
	s.stopListening = append(s.stopListening, stop)
	return netip.ParseAddrPort(listener.Addr().String())
}

func (s *Streams) admit(now time.Duration, _ netip.AddrPort) *relay.Link {
	(*streamObserver)(s).Entered(tcp.Up, now, 0)
	return s.link
}

// NextStream is when the path's connections next have something to do.
func (p *Path) NextStream() time.Duration {
	if p.streams == nil {
		return driver.Never
	}
	return p.streams.link.Next()
}

// endStreams takes no more connections, and gives those that are open a moment to close.
func (p *Path) endStreams(now time.Duration) {
	if s := p.streams; s != nil && s.ended == driver.Never {
		s.ended = now
		for _, stop := range s.stopListening {
			stop()
		}
		s.link.CloseBy(now, now+streamLinger)
	}
}

// A streamObserver is the streams as their link sees them.
type streamObserver Streams

func (s *streamObserver) Opened(at time.Duration) relay.ConnObserver {
	return s.path.Watchdog.Connect(at)
}

func (s *streamObserver) Entered(direction tcp.Direction, at time.Duration, bytes int) {
	p := s.path
	if direction == tcp.Up {
		p.recorder.Count(metric.BytesUp, at, bytes)
		if s.OnSent != nil {
			s.OnSent(at)
		}
		return
	}
	if p.Receiving {
		p.recorder.Count(metric.BytesDown, at, bytes)
	}
}

func (s *streamObserver) Transmitted(t tcp.Transmission) {
	p := s.path
	p.recorder.Count([...]metric.ID{tcp.Up: metric.PacketsUp, tcp.Down: metric.PacketsDown}[t.Direction], t.At, 1)
	if t.Again {
		p.recorder.CountCause(metric.Retransmissions, t.At, directionNames[t.Direction], 1)
	}
	p.Watchdog.Transmitted(t)
	p.transmitted(t)
}

func (s *streamObserver) Delivered(direction tcp.Direction, _ int, written, at time.Duration) {
	s.observeDelay(direction, written, at)
	if s.path.Receiving && s.path.Watchdog.Arrived(direction, written, at) && s.OnHeard != nil {
		s.OnHeard(at)
	}
}

// Stranded counts the wait so far, or the worst delays would be those that go unmeasured.
func (s *streamObserver) Stranded(direction tcp.Direction, written, at time.Duration) {
	s.observeDelay(direction, written, at)
}

func (s *streamObserver) observeDelay(direction tcp.Direction, written, at time.Duration) {
	if written <= s.ended {
		s.path.recorder.ObserveCause(metric.StreamDelay, written, directionNames[direction], metric.Ms(at-written))
	}
}

func (s *streamObserver) Passed(direction tcp.Direction) {
	if s.path.OnPassed != nil {
		s.path.OnPassed(direction)
	}
}

func (s *streamObserver) Rebound(at time.Duration) { s.path.Watchdog.Rebound(at) }

func (s *streamObserver) Closed(at time.Duration) {
	p := s.path
	p.streams = nil
	if p.OnStreamsClosed != nil {
		p.OnStreamsClosed(at)
	}
}

// HasStreams reports whether any path has had streams. Only then may they be polled and advanced.
func (b *Bundle) HasStreams() bool { return b.relay != nil }

// PollStreams puts on the links what bots and servers have written to their
// connections, and reports whether any stream was ready.
func (b *Bundle) PollStreams(clock transport.Clock) bool {
	return b.relay.Poll(clock) && b.failure == nil // a listener that fails is ready for ever
}

// NextStream is when AdvanceStreams next has something to do.
func (b *Bundle) NextStream() time.Duration {
	if b.relay == nil {
		return driver.Never
	}
	return b.relay.Next()
}

// AdvanceStreams passes on the bytes that leave the links by the given time.
func (b *Bundle) AdvanceStreams(until time.Duration) { b.relay.Advance(until) }

func (b *Bundle) noteFailure(err error) {
	if b.failure == nil {
		b.failure = SocketError(err)
	}
}

// Close resets the connections that are left. Its error says that this machine
// could not open one, for which the server is not to blame.
func (b *Bundle) Close() error {
	if b.relay != nil {
		b.relay.Close()
	}
	return b.failure
}
