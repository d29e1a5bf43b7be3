package transport

import (
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/inbox"
)

// arrivals is the part of a station that other goroutines leave datagrams with, for Poll.
type arrivals struct {
	clock  Clock
	inbox  inbox.Inbox[*recipient]
	totals Totals
}

func newArrivals(clock Clock) *arrivals {
	return &arrivals{clock: clock, inbox: inbox.Inbox[*recipient]{Limit: inboxBytesMax}}
}

func (a *arrivals) Poll() { a.inbox.Drain((*recipient).deliver) }

func (a *arrivals) Totals() Totals { return a.totals }

// A recipient is the part of a socket that such datagrams are for.
type recipient struct {
	arrivals *arrivals
	receiver Receiver
	closed   bool
	overflow atomic.Int64 // datagrams that found the inbox full, not yet reported
}

// put may be called from any goroutine.
func (r *recipient) put(from netip.AddrPort, packet []byte) {
	if !r.arrivals.inbox.Put(r, r.arrivals.clock(), from, packet) {
		r.overflow.Add(1)
	}
}

func (r *recipient) deliver(at time.Duration, from netip.AddrPort, packet []byte) {
	if r.closed {
		return
	}
	if n := r.overflow.Swap(0); n > 0 {
		r.lose(at, n)
	}
	r.arrivals.totals.Received++
	r.receiver.Receive(at, from, packet)
}

func (r *recipient) lose(at time.Duration, n int64) {
	r.arrivals.totals.Lost += n
	r.receiver.Lost(at, int(n))
}
