package transport

import (
	"fmt"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"testing"
	"time"

	"go.uber.org/goleak"
)

var testEpoch = time.Now()

func testClock() time.Duration { return time.Since(testEpoch) }

type portableNetwork struct{ udpNetwork }

func (portableNetwork) NewStation() (Station, error) { return newPortableStation(testClock), nil }

var (
	memoryNetworks = map[string]func() Network{
		"direct": func() Network { return Direct(testClock) },
		"vnet":   func() Network { return VNet(testClock) },
	}
	udpNetworks = map[string]func() Network{
		"udp":          func() Network { return UDP(testClock) },
		"portable udp": func() Network { return portableNetwork{udpNetwork{}} },
	}
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// each makes a new network of each kind.
func each(kinds ...map[string]func() Network) map[string]Network {
	networks := map[string]Network{}
	for _, kind := range kinds {
		for name, newNetwork := range kind {
			networks[name] = newNetwork()
		}
	}
	return networks
}

// A mailbox is a Receiver that keeps everything.
type mailbox struct {
	payloads []string
	from     []netip.AddrPort
	at       []time.Duration
	lost     int
}

func (m *mailbox) Receive(at time.Duration, from netip.AddrPort, packet []byte) {
	m.payloads, m.from, m.at = append(m.payloads, string(packet)), append(m.from, from), append(m.at, at)
}

func (m *mailbox) Lost(_ time.Duration, n int) { m.lost += n }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newTestStation(t *testing.T, network Network) Station {
	t.Helper()
	station := must(network.NewStation())
	t.Cleanup(func() {
		if err := station.Close(); err != nil {
			t.Error(err)
		}
	})
	return station
}

func pollUntil(t *testing.T, station Station, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting after 10 s")
		}
		station.Poll()
	}
}

func TestEachClientGetsItsOwnAnswer(t *testing.T) {
	for name, network := range each(memoryNetworks, udpNetworks) {
		t.Run(name, func(t *testing.T) {
			servers, clients := newTestStation(t, network), newTestStation(t, network)
			const pairs = burstMax + 2
			var requests, answers [pairs]mailbox
			var listeners, dialled [pairs]Socket
			for i := range pairs {
				listeners[i] = must(servers.Listen(Loopback, &requests[i]))
				must(clients.Dial(netip.Addr{}, listeners[i].Addr(), new(mailbox))) // a bystander
				dialled[i] = must(clients.Dial(netip.Addr{}, listeners[i].Addr(), &answers[i]))
				dialled[i].Send(netip.AddrPort{}, fmt.Append(nil, "request ", i))
			}
			pollUntil(t, servers, func() bool { return servers.Totals().Received == pairs })
			for i, got := range requests {
				if !slices.Equal(got.payloads, []string{fmt.Sprint("request ", i)}) || got.from[0] != dialled[i].Addr() {
					t.Fatalf("server %d got %q from %v, and its client is %v", i, got.payloads, got.from, dialled[i].Addr())
				}
				listeners[i].Send(got.from[0], fmt.Append(nil, "answer ", i))
			}
			pollUntil(t, clients, func() bool { return clients.Totals().Received == pairs })
			for i, got := range answers {
				if !slices.Equal(got.payloads, []string{fmt.Sprint("answer ", i)}) || got.from[0] != listeners[i].Addr() {
					t.Fatalf("client %d got %q from %v", i, got.payloads, got.from)
				}
			}
			if got, want := clients.Totals(), (Totals{Sent: pairs, Received: pairs}); got != want {
				t.Errorf("totals are %+v, want %+v", got, want)
			}
		})
	}
}

func TestPollingLateDoesNotMoveTheStamp(t *testing.T) {
	for name, network := range each(memoryNetworks, udpNetworks) {
		t.Run(name, func(t *testing.T) {
			servers, clients := newTestStation(t, network), newTestStation(t, network)
			var got mailbox
			client := must(clients.Dial(netip.Addr{}, must(servers.Listen(Loopback, &got)).Addr(), new(mailbox)))
			// The kernel takes a moment to start stamping, and a loaded machine may be slow to deliver.
			for try := range 50 {
				sent := testClock()
				client.Send(netip.AddrPort{}, []byte("x"))
				time.Sleep(40 * time.Millisecond)
				pollUntil(t, servers, func() bool { return len(got.at) > try })
				if (got.at[try] - sent).Abs() < 10*time.Millisecond {
					return
				}
			}
			t.Errorf("no datagram was stamped near its sending: %v", got.at)
		})
	}
}

func TestABurstArrivesWholeAndInOrder(t *testing.T) {
	for name, network := range each(memoryNetworks) {
		t.Run(name, func(t *testing.T) {
			servers, clients := newTestStation(t, network), newTestStation(t, network)
			var got mailbox
			client := must(clients.Dial(netip.Addr{}, must(servers.Listen(Loopback, &got)).Addr(), new(mailbox)))
			var want []string
			for i := range 3000 { // A socket of vnet holds 1,024.
				want = append(want, fmt.Sprint(i))
				client.Send(netip.AddrPort{}, []byte(want[i]))
			}
			client.Close()
			servers.Poll()
			if !slices.Equal(got.payloads, want) {
				t.Errorf("%d of %d arrived, or in another order", len(got.payloads), len(want))
			}
		})
	}
}

func TestAStationThatIsNotPolledCountsWhatItDrops(t *testing.T) {
	for name, network := range each(memoryNetworks) {
		t.Run(name, func(t *testing.T) {
			servers, clients := newTestStation(t, network), newTestStation(t, network)
			var sender mailbox
			client := must(clients.Dial(netip.Addr{}, must(servers.Listen(Loopback, sink{})).Addr(), &sender))
			const sent = inboxBytesMax/datagramMax + 10
			packet := make([]byte, datagramMax)
			for range sent {
				client.Send(netip.AddrPort{}, packet)
			}
			servers.Poll()
			if arrived := int(servers.Totals().Received); sender.lost == 0 || arrived+sender.lost != sent {
				t.Errorf("of %d, %d arrived and %d were lost", sent, arrived, sender.lost)
			}
		})
	}
}

func TestWhatComesToAClosedSocketIsLost(t *testing.T) {
	for name, network := range each(memoryNetworks) {
		t.Run(name, func(t *testing.T) {
			servers, clients := newTestStation(t, network), newTestStation(t, network)
			server := must(servers.Listen(Loopback, sink{}))
			client := must(clients.Dial(netip.Addr{}, server.Addr(), sink{}))
			server.Send(client.Addr(), []byte("x"))
			client.Close()
			clients.Poll()
			if got, want := clients.Totals(), (Totals{Lost: 1}); got != want {
				t.Errorf("totals are %+v, want %+v", got, want)
			}
		})
	}
}

func TestTheKernelsDropsAreCounted(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells what it drops")
	}
	servers, clients := newTestStation(t, UDP(testClock)), newTestStation(t, UDP(testClock))
	var got mailbox
	server := must(servers.Listen(Loopback, new(mailbox)))
	client := must(clients.Dial(netip.Addr{}, server.Addr(), &got))
	for range 2000 {
		server.Send(client.Addr(), make([]byte, 8000))
	}
	pollUntil(t, clients, func() bool {
		server.Send(client.Addr(), nil) // the count rides on the next datagram that fits
		clients.Poll()
		return int64(len(got.payloads)+got.lost) == servers.Totals().Sent
	})
	if got.lost == 0 {
		t.Error("16 MB overflowed no buffer")
	}
}

func TestAClosedPortRefuses(t *testing.T) {
	for name, network := range each(memoryNetworks, udpNetworks) {
		t.Run(name, func(t *testing.T) {
			station := newTestStation(t, network)
			server := must(station.Listen(Loopback, new(mailbox)))
			client := must(station.Dial(netip.Addr{}, server.Addr(), new(mailbox)))
			if client.Refused() {
				t.Fatal("refused while the server listens")
			}
			server.Close()
			pollUntil(t, station, func() bool {
				client.Send(netip.AddrPort{}, []byte("x"))
				return client.Refused()
			})
		})
	}
}

func TestDialIPv6(t *testing.T) {
	for name, network := range each(udpNetworks) {
		t.Run(name, func(t *testing.T) {
			server, err := net.ListenUDP("udp6", &net.UDPAddr{IP: net.IPv6loopback})
			if err != nil {
				t.Skipf("no IPv6 loopback: %v", err)
			}
			defer server.Close()
			station := newTestStation(t, network)
			var got mailbox
			client := must(station.Dial(netip.Addr{}, server.LocalAddr().(*net.UDPAddr).AddrPort(), &got))
			must(server.WriteToUDPAddrPort([]byte("hello"), client.Addr()))
			pollUntil(t, station, func() bool { return slices.Contains(got.payloads, "hello") })
		})
	}
}

type sink struct{}

func (sink) Receive(time.Duration, netip.AddrPort, []byte) {}
func (sink) Lost(time.Duration, int)                       {}

func TestADatagramAllocatesNothing(t *testing.T) {
	for name, network := range map[string]Network{"direct": Direct(testClock), "udp": UDP(testClock)} {
		servers, clients := newTestStation(t, network), newTestStation(t, network)
		server := must(servers.Listen(Loopback, sink{}))
		client := must(clients.Dial(netip.Addr{}, server.Addr(), sink{}))
		packet, addr := make([]byte, 100), client.Addr()
		allocs := testing.AllocsPerRun(100, func() {
			client.Send(netip.AddrPort{}, packet)
			servers.Poll()
			server.Send(addr, packet)
			clients.Poll()
		})
		if allocs != 0 || clients.Totals().Received == 0 {
			t.Errorf("%s: %v allocations a round trip, with %+v", name, allocs, clients.Totals())
		}
	}
}
