// Package relay passes connections between clients and their servers, through
// the model of TCP. The proxy and the bots' paths both stand on it.
//
//	client ◀──stream──▶ tcp.Conn, on the client's link ◀──stream──▶ server
//
// It has no clock of its own. One goroutine polls it and advances it, and never blocks.
package relay

import (
	"net"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/deadline"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// A Relay serves the links of some clients.
type Relay struct {
	poller *transport.Poller
	// links has those that are not closed.
	links deadline.Queue[*Link]
	// clock is that of the latest Poll.
	clock transport.Clock
}

// New returns a relay with no links.
func New() *Relay { return &Relay{poller: transport.NewPoller()} }

// A Poller takes a listener's connections and serves them, as a transport.Poller does.
type Poller interface {
	Accept(*net.TCPListener, transport.Acceptor) (stop func(), err error)
}

// Accept gives each connection of a listener to the link that choose returns, or
// resets it if that is nil. It tells failed when the system hands none over.
// They go to their link's server if to is nil, and are served by the relay's own poller if that is.
func (r *Relay) Accept(poller Poller, listener *net.TCPListener, to *Server, choose func(now time.Duration, from netip.AddrPort) *Link, failed func(error)) (stop func(), err error) {
	if poller == nil {
		poller = r.poller
	}
	return poller.Accept(listener, func(client transport.Stream, from netip.AddrPort, err error) {
		if err != nil {
			failed(err)
		} else if l := choose(r.clock(), from); l != nil {
			l.add(client, to)
		} else {
			client.Close(true)
		}
	})
}

// Poll puts on the links what clients and servers have sent, and reports whether any stream was ready.
func (r *Relay) Poll(clock transport.Clock) bool {
	r.clock = clock
	r.Advance(clock())
	return r.poller.Poll()
}

// Next is when Advance next has something to do, or Never.
func (r *Relay) Next() time.Duration { return r.links.Next() }

// Advance passes on all that leaves the links by the given time.
func (r *Relay) Advance(until time.Duration) {
	for r.Next() <= until {
		r.links.First().advance(until)
	}
}

// Close resets every connection. The relay's listeners must have been stopped.
func (r *Relay) Close() {
	for r.links.Len() > 0 {
		r.links.First().close()
	}
	r.poller.Close()
}
