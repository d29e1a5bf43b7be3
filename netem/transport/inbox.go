package transport

import (
	"net/netip"
	"sync"
	"time"
)

// inboxBytesMax bounds the payload that waits for a station that has stopped polling.
const inboxBytesMax = 64 << 20

// An inbox passes datagrams for sockets of type S from any goroutine to the
// station's. Its two batches swap roles, so it allocates nothing once warm.
type inbox[S any] struct {
	mu      sync.Mutex
	filling batch[S]
	taken   batch[S] // only the station's goroutine touches it
}

type batch[S any] struct {
	arrivals []arrival[S]
	payloads []byte // the arrivals' payloads, end to end
}

type arrival[S any] struct {
	socket S
	at     time.Duration
	from   netip.AddrPort
	size   int
}

// put copies a datagram in, and reports false when there is no room.
func (in *inbox[S]) put(socket S, at time.Duration, from netip.AddrPort, packet []byte) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.filling.payloads)+len(packet) > inboxBytesMax {
		return false
	}
	in.filling.arrivals = append(in.filling.arrivals, arrival[S]{socket, at, from, len(packet)})
	in.filling.payloads = append(in.filling.payloads, packet...)
	return true
}

// drain hands over what was put before the call, in order.
func (in *inbox[S]) drain(deliver func(socket S, at time.Duration, from netip.AddrPort, packet []byte)) {
	in.mu.Lock()
	in.filling, in.taken = batch[S]{in.taken.arrivals[:0], in.taken.payloads[:0]}, in.filling
	in.mu.Unlock()

	payloads := in.taken.payloads
	for _, a := range in.taken.arrivals {
		deliver(a.socket, a.at, a.from, payloads[:a.size:a.size])
		payloads = payloads[a.size:]
	}
}
