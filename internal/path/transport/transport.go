// Package transport carries datagrams between bots and servers: in memory,
// over pion's vnet, or over UDP. A transport adds no impairment of its own;
// that is the job of the netem links in front of it.
//
// It carries streams too, over TCP or in memory, which a Poller serves.
//
// Sockets are grouped in stations. One goroutine serves a whole station by
// polling it, and each datagram says when it arrived, so thousands of sockets
// need few wake-ups and polling late does not skew a measurement.
package transport

import (
	"net/netip"
	"time"
)

// inboxBytesMax bounds what waits for a station that has stopped polling.
const inboxBytesMax = 64 << 20

// A Clock tells the time that arrivals are stamped with. It may be called
// from any goroutine.
type Clock func() time.Duration

// A Network makes stations whose sockets can reach each other.
type Network interface {
	NewStation() (Station, error)
	// Immediate reports whether a datagram between sockets of one station arrives without a Poll.
	Immediate() bool
}

// A Station is a set of sockets. It and its sockets must be used from one
// goroutine at a time.
type Station interface {
	// Listen opens a server's socket. Only UDP heeds the address.
	Listen(at netip.AddrPort, r Receiver) (Socket, error)
	// Dial opens a client's socket, which talks to that server only. Only UDP
	// heeds source, the local address, and chooses one if that is zero.
	Dial(source netip.Addr, server netip.AddrPort, r Receiver) (Socket, error)
	// Poll hands the datagrams that have arrived to their sockets' receivers,
	// and does not wait for more.
	Poll()
	// Totals counts what the station's sockets have carried so far.
	Totals() Totals
	// Close closes all of the station's sockets. The stations of a network
	// must have stopped polling before any of them is closed.
	Close() error
}

// A Socket sends datagrams. It never blocks.
type Socket interface {
	// Send sends a datagram and keeps no reference to it. A client's socket
	// ignores the address.
	Send(to netip.AddrPort, packet []byte)
	// Refused reports whether the server's machine has said that nothing
	// listens at its address.
	Refused() bool
	Close() error
	// Addr is the socket's own address.
	Addr() netip.AddrPort
}

// A Receiver takes what happens at one socket. It is called on the station's
// goroutine, from within Poll or Send.
type Receiver interface {
	// Receive takes a datagram, which is only valid during the call.
	Receive(at time.Duration, from netip.AddrPort, packet []byte)
	// Lost says that this machine dropped n datagrams to or from the socket.
	Lost(at time.Duration, n int)
}

// Totals counts a station's datagrams. Summed over both ends of a quiet
// network, Sent equals Received plus Lost unless the system dropped some
// without telling.
type Totals struct {
	Sent, Received, Lost int64
}
