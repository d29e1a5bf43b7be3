package proxy_test

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/internal/path/proxy"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/netem"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// testTimeout is only used up by a test that fails.
const testTimeout = 20 * time.Second

type socket struct {
	*net.UDPConn
	t *testing.T
}

func listen(t *testing.T) socket {
	t.Helper()
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return socket{conn, t}
}

func (s socket) address() netip.AddrPort { return s.LocalAddr().(*net.UDPAddr).AddrPort() }

func (s socket) send(to netip.AddrPort, payload string) {
	s.t.Helper()
	if _, err := s.WriteToUDPAddrPort([]byte(payload), to); err != nil {
		s.t.Fatal(err)
	}
}

func (s socket) receive() ([]byte, netip.AddrPort) {
	s.t.Helper()
	buffer := make([]byte, 1<<16)
	_ = s.SetReadDeadline(time.Now().Add(testTimeout)) // the read reports a closed socket
	n, from, err := s.ReadFromUDPAddrPort(buffer)
	if err != nil {
		s.t.Fatal(err)
	}
	return buffer[:n], from
}

func (s socket) expect(want string) (from netip.AddrPort) {
	s.t.Helper()
	got, from := s.receive()
	if string(got) != want {
		s.t.Fatalf("received %.40q, want %.40q", got, want)
	}
	return from
}

// A rig is a running proxy and its server.
type rig struct {
	server  socket
	address netip.AddrPort
	said    chan string
	control chan *netem.Network
	stop    func() *proxy.UDPTotals
}

func start(t *testing.T, spec string, maxClients int, idle time.Duration) rig {
	t.Helper()
	n, err := networks.Parse(spec, networks.Scope{})
	if err != nil {
		t.Fatal(err)
	}
	r := rig{server: listen(t), said: make(chan string, 1000), control: make(chan *netem.Network)}
	say := func(format string, args ...any) { r.said <- fmt.Sprintf(format, args...) }
	p := proxy.New(proxy.Config{Target: r.server.address(), Network: n.Model, MaxClients: maxClients, UDPIdle: idle, Note: say, Warn: say, Switch: r.control})
	r.address = must(p.ListenUDP(transport.Loopback))
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan *proxy.UDPTotals)
	go func() { done <- p.Run(ctx).UDP }()
	r.stop = sync.OnceValue(func() *proxy.UDPTotals {
		cancel()
		return <-done
	})
	t.Cleanup(func() { r.stop() })
	return r
}

func (r rig) await(text string) {
	r.server.t.Helper()
	for timeout := time.After(testTimeout); ; {
		select {
		case said := <-r.said:
			if strings.Contains(said, text) {
				return
			}
		case <-timeout:
			r.server.t.Fatalf("the proxy never said %q", text)
		}
	}
}

func TestEachClientHasItsOwnSocketAndReplies(t *testing.T) {
	r, a, b := start(t, "lan", 2, time.Hour), listen(t), listen(t)
	large := strings.Repeat("x", 9000)
	a.send(r.address, "")
	asA := r.server.expect("")
	b.send(r.address, large)
	asB := r.server.expect(large)
	a.send(r.address, "again")
	if again := r.server.expect("again"); again != asA || asA == asB {
		t.Fatalf("the server saw %v, %v and %v", asA, asB, again)
	}
	r.server.send(asB, "for b")
	r.server.send(asA, large)
	if a.expect(large) != r.address || b.expect("for b") != r.address {
		t.Error("a reply came from another address than the proxy's")
	}
	if totals := r.stop(); totals.Admitted != 2 || totals.Up.Bytes != 9005 || totals.Down.Delivered != 2 {
		t.Errorf("got %+v", totals)
	}
}

func TestClientsOverTheCapAreTurnedAway(t *testing.T) {
	r, first, second := start(t, "perfect", 1, time.Hour), listen(t), listen(t)
	first.send(r.address, "in")
	r.server.expect("in")
	second.send(r.address, "out")
	r.await("raise --max-clients")
	first.send(r.address, "still in")
	r.server.expect("still in")
	if totals := r.stop(); totals.Admitted != 1 || totals.TurnedAway != 1 {
		t.Errorf("got %+v", totals)
	}
}

func TestIdleClientMakesRoomOnceItsPacketsAreDelivered(t *testing.T) {
	r := start(t, "{delay: 100ms}", 1, 10*time.Millisecond)
	for range 2 {
		listen(t).send(r.address, "slow")
		r.server.expect("slow")
		r.await("fell idle")
	}
	if totals := r.stop(); totals.Admitted != 2 || totals.Expired != 2 {
		t.Errorf("got %+v", totals)
	}
}

func TestEventsCountFromAClientsFirstDatagram(t *testing.T) {
	r := start(t, "{up: {loss: 100%}, events: [{for: 1ms, loss: 0}]}", 1, time.Hour)
	time.Sleep(10 * time.Millisecond)
	listen(t).send(r.address, "first")
	r.server.expect("first")
}

func TestARecordingBeginsAtAClientsFirstDatagram(t *testing.T) {
	trace := filepath.Join(t.TempDir(), "trace.up")
	if err := os.WriteFile(trace, []byte("5\n3600000\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	r := start(t, fmt.Sprintf("{recording: %q, offset: 0s}", trace), 1, time.Hour)
	time.Sleep(50 * time.Millisecond)
	listen(t).send(r.address, "in time for the hour's only chance")
	r.server.expect("in time for the hour's only chance")
}

func TestDuplicatesCorruptionAndPacketsInFlightAreCounted(t *testing.T) {
	r, client := start(t, "{up: {duplicate: 100%, corrupt: 100%}, down: {delay: 1h}}", 1, time.Hour), listen(t)
	client.send(r.address, "payload")
	damaged, from := r.server.receive()
	if twin, _ := r.server.receive(); string(damaged) == "payload" || !bytes.Equal(damaged, twin) {
		t.Errorf("received %q and %q", damaged, twin)
	}
	for range 10 {
		r.server.send(from, "held")
		time.Sleep(2 * time.Millisecond)
	}
	if totals := r.stop(); totals.Up.Duplicated != 1 || totals.Up.Corrupted != 2 || totals.Down.InFlight != totals.Down.Received {
		t.Errorf("got %+v", totals)
	}
}

func TestServerThatIsDownIsReported(t *testing.T) {
	r := start(t, "perfect", 1, time.Hour)
	// Connected elsewhere, the socket keeps its port but takes nothing from the proxy.
	r.server.Close()
	deaf, err := net.DialUDP("udp", net.UDPAddrFromAddrPort(r.server.address()), net.UDPAddrFromAddrPort(listen(t).address()))
	if err != nil {
		t.Fatal(err)
	}
	defer deaf.Close()
	listen(t).send(r.address, "anyone?")
	r.await("check that the server is running")
}

func TestProxyWillNotTargetItself(t *testing.T) {
	front := listen(t)
	if proxy.CheckTarget(front.address(), front.address()) == nil {
		t.Error("it would pass each datagram round for ever")
	}
}

// switchTo returns once the switch is made, which the second send shows.
func switchTo(control chan<- *netem.Network, spec string) {
	n := must(networks.Parse(spec, networks.Scope{})).Model
	control <- n
	control <- n
}

func TestASwitchKeepsTheAddressUnlessItRebinds(t *testing.T) {
	r, client := start(t, "perfect", 1, time.Hour), listen(t)
	client.send(r.address, "hello")
	first := r.server.expect("hello")

	switchTo(r.control, "{mtu: 40}")
	client.send(r.address, "too long for the new network")
	client.send(r.address, "short")
	if from := r.server.expect("short"); from != first {
		t.Fatalf("a switch moved the client from %v to %v", first, from)
	}

	switchTo(r.control, "{events: [{rebind: true}]}")
	client.send(r.address, "moved")
	second := r.server.expect("moved")
	r.server.send(first, "to the old address")
	r.server.send(second, "to the new address")
	client.expect("to the new address")
	if totals := r.stop(); second == first || totals.Rebinds == 0 || totals.Down.Delivered != 1 {
		t.Errorf("from %v and then %v, with the totals %+v", first, second, totals)
	}
}
