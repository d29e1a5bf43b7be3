package proxy

import (
	"net"
	"time"

	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// droppedByMachine is the cause of a drop that is not the network model's.
const droppedByMachine = "machine"

// Totals is all that a proxy did.
type Totals struct {
	// Clients counts those that were let in, and Expired those that then fell idle.
	Clients int64 `json:"clients"`
	Expired int64 `json:"expired"`
	// TurnedAway counts the datagrams of clients for which there was no room.
	TurnedAway int64   `json:"turned_away"`
	Up         Traffic `json:"up"`
	Down       Traffic `json:"down"`
	// Rebinds counts the times that a client was given another address.
	Rebinds int64 `json:"rebinds"`
	// MaxLateness is the most that this machine added to a packet's delay.
	MaxLateness time.Duration `json:"-"`
}

// Traffic counts the datagrams of one direction, so that
// Received + Duplicated = Delivered + all of Dropped + InFlight.
type Traffic struct {
	Received   int64 `json:"received"`
	Duplicated int64 `json:"duplicated"`
	Delivered  int64 `json:"delivered"`
	// Dropped is by cause.
	Dropped   map[string]int64 `json:"dropped"`
	InFlight  int64            `json:"in_flight"`
	Corrupted int64            `json:"corrupted"`
	// Bytes is of the payloads that were delivered.
	Bytes int64 `json:"bytes"`
}

// missed counts what the system dropped at a socket before the proxy could read it.
func (t *Traffic) missed(conn *net.UDPConn) {
	if n, _ := transport.KernelDrops(conn); n > 0 {
		t.Received += n
		t.Dropped[droppedByMachine] += n
	}
}
