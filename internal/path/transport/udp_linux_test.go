package transport

import (
	"net/netip"
	"testing"
	"time"
)

func TestAStallBetweenReadingTheTwoClocksMakesNoDatagramEarly(t *testing.T) {
	stalls := 0
	network := UDP(func() time.Duration {
		now := testClock()
		if stalls > 0 {
			stalls--
			time.Sleep(20 * time.Millisecond)
		}
		return now
	})
	servers, clients := newTestStation(t, network), newTestStation(t, network)
	var got mailbox
	client := must(clients.Dial(netip.Addr{}, must(servers.Listen(Loopback, &got)).Addr(), new(mailbox)))
	for i := range 5 { // The kernel takes a moment to start stamping.
		sent := testClock()
		client.Send(netip.AddrPort{}, []byte("x"))
		stalls = 1
		pollUntil(t, servers, func() bool { return len(got.at) > i })
		if early := sent - got.at[i]; early > time.Millisecond {
			t.Errorf("datagram %d arrived %v before it was sent", i, early)
		}
	}
}
