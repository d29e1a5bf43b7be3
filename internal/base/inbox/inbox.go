// Package inbox passes datagrams from any goroutine to one that takes them in batches.
package inbox

import (
	"net/netip"
	"sync"
	"time"
)

// overheadBytes is about what a datagram takes beside its payload. Counting it
// bounds the number of empty ones.
const overheadBytes = 64

// An Inbox holds datagrams, each for a socket or other recipient of type S.
// Its two batches swap roles, so it allocates nothing once warm.
type Inbox[S any] struct {
	// Limit bounds the bytes that wait for a goroutine that has stopped draining.
	Limit int

	mu      sync.Mutex
	filling batch[S]
	taken   batch[S] // only the draining goroutine touches it
}

type batch[S any] struct {
	arrivals []arrival[S]
	payloads []byte // the arrivals' payloads, end to end
}

type arrival[S any] struct {
	to   S
	at   time.Duration
	from netip.AddrPort
	size int
}

// Put copies a datagram in, and reports false when there is no room.
func (in *Inbox[S]) Put(to S, at time.Duration, from netip.AddrPort, packet []byte) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	b := &in.filling
	if len(b.payloads)+len(packet)+(len(b.arrivals)+1)*overheadBytes > in.Limit {
		return false
	}
	b.arrivals = append(b.arrivals, arrival[S]{to, at, from, len(packet)})
	b.payloads = append(b.payloads, packet...)
	return true
}

// Drain hands over what was put before the call, in order. A packet is
// valid until the next Drain.
func (in *Inbox[S]) Drain(deliver func(to S, at time.Duration, from netip.AddrPort, packet []byte)) {
	in.mu.Lock()
	in.filling, in.taken = batch[S]{in.taken.arrivals[:0], in.taken.payloads[:0]}, in.filling
	in.mu.Unlock()

	payloads := in.taken.payloads
	for _, a := range in.taken.arrivals {
		deliver(a.to, a.at, a.from, payloads[:a.size:a.size])
		payloads = payloads[a.size:]
	}
	clear(in.taken.arrivals) // so that recipients who are gone can be collected
}
