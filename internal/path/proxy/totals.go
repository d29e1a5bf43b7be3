package proxy

import (
	"cmp"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/netem"
)

// Totals is all that a proxy did. A protocol that it did not carry is nil.
type Totals struct {
	UDP *UDPTotals
	TCP *TCPTotals
	// MaxLateness is the most that this machine added to a delay.
	MaxLateness time.Duration
}

// Clients counts those of one protocol. Over TCP, each connection is one.
type Clients struct {
	// Admitted counts those that were let in, and Expired those that then fell idle.
	Admitted int64 `json:"clients"`
	Expired  int64 `json:"expired"`
	// TurnedAway counts the datagrams or connections for which there was no room.
	TurnedAway int64 `json:"turned_away"`
	// Rebinds counts the changes of address, each of which resets a connection.
	Rebinds int64 `json:"rebinds"`
}

// UDPTotals is what a proxy did with datagrams.
type UDPTotals struct {
	Clients
	Up   Traffic `json:"up"`
	Down Traffic `json:"down"`
}

// Traffic is a path.Ledger, with its causes named.
type Traffic struct {
	Received   int64            `json:"received"`
	Duplicated int64            `json:"duplicated"`
	Delivered  int64            `json:"delivered"`
	Dropped    map[string]int64 `json:"dropped"`
	InFlight   int64            `json:"in_flight"`
	Corrupted  int64            `json:"corrupted"`
	Bytes      int64            `json:"bytes"`
}

func newTraffic(l path.Ledger) Traffic {
	dropped := map[string]int64{}
	for why, n := range l.Dropped {
		if n > 0 {
			dropped[cmp.Or(netem.Drop(why).String(), metric.CauseMachine)] = n
		}
	}
	return Traffic{l.Offered, l.Duplicated, l.Delivered, dropped, l.InFlight(), l.Corrupted, l.Bytes}
}

// TCPTotals is what a proxy did with connections.
type TCPTotals struct {
	Clients
	Up   TCPTraffic `json:"up"`
	Down TCPTraffic `json:"down"`
}

// TCPTraffic counts what went one way.
type TCPTraffic struct {
	// Packets includes acknowledgements and Retransmissions, and Dropped is by cause.
	Packets         int64            `json:"packets"`
	Retransmissions int64            `json:"retransmissions"`
	Dropped         map[string]int64 `json:"dropped"`
	// Bytes were delivered, in so many Writes, which spent MeanDelay and at most MaxDelay on the link.
	Bytes     int64   `json:"bytes"`
	Writes    int64   `json:"writes"`
	MeanDelay float64 `json:"mean_delay_ms"`
	MaxDelay  float64 `json:"max_delay_ms"`
}
