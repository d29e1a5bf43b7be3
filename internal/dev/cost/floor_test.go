package cost

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pion/logging"
	"github.com/pion/transport/v3/vnet"

	"github.com/loadbot-project/loadbot/internal/run"
)

// The floor's traffic. It is written the plain way, with a goroutine reading
// each socket, and shares no code with the product's transports.
const (
	tick          = time.Second / 60
	slots         = 16
	matchSize     = 12
	snapshotEvery = 3
	inputBytes    = 32
	snapshotBytes = 160
)

// A bareNetwork opens the sockets of one match: the server's, and then its bots'.
type bareNetwork func(tb testing.TB) (sockets []net.PacketConn, release func())

func bareUDP(tb testing.TB) (sockets []net.PacketConn, release func()) {
	tb.Helper()
	for range 1 + matchSize {
		socket, err := net.ListenPacket("udp4", "127.0.0.1:0")
		check(tb, err)
		sockets = append(sockets, socket)
	}
	return sockets, func() {}
}

// bareVNet gives each match a router, since one for all loses packets.
func bareVNet(tb testing.TB) (sockets []net.PacketConn, release func()) {
	tb.Helper()
	router, err := vnet.NewRouter(&vnet.RouterConfig{CIDR: "10.0.0.0/24", LoggerFactory: &logging.DefaultLoggerFactory{Writer: io.Discard}})
	check(tb, err)
	for i := range 1 + matchSize {
		addr := &net.UDPAddr{IP: net.IPv4(10, 0, 0, byte(1+i)), Port: 7000}
		host, err := vnet.NewNet(&vnet.NetConfig{StaticIPs: []string{addr.IP.String()}})
		check(tb, err)
		check(tb, router.AddNet(host))
		socket, err := host.ListenUDP("udp4", addr)
		check(tb, err)
		sockets = append(sockets, socket)
	}
	check(tb, router.Start())
	return sockets, func() { check(tb, router.Stop()) }
}

// A flow is a datagram that is sent in the same slot of every so many ticks.
type flow struct {
	from    net.PacketConn
	to      net.Addr
	payload []byte
	// It is sent in the ticks whose number leaves this remainder.
	every, remainder int
}

// A floor is the bare program, ready to run.
type floor struct {
	flows    [slots][]flow
	received atomic.Int64
}

// openFloor opens the sockets and starts to read them, until stop is called.
func openFloor(tb testing.TB, network bareNetwork, bots int) (f *floor, stop func()) {
	tb.Helper()
	f = &floor{}
	input, snapshot := make([]byte, inputBytes), make([]byte, snapshotBytes)
	var readers sync.WaitGroup
	var all []net.PacketConn
	var releases []func()
	for match := range bots / matchSize {
		sockets, release := network(tb)
		all, releases = append(all, sockets...), append(releases, release)
		server := sockets[0]
		for i, bot := range sockets[1:] {
			up, down := (match*matchSize+i)%slots, match%slots
			f.flows[up] = append(f.flows[up], flow{bot, server.LocalAddr(), input, 1, 0})
			f.flows[down] = append(f.flows[down], flow{server, bot.LocalAddr(), snapshot, snapshotEvery, match % snapshotEvery})
		}
	}
	for _, socket := range all {
		readers.Go(func() { f.read(socket) })
	}
	return f, func() {
		for _, socket := range all {
			check(tb, socket.Close())
		}
		readers.Wait()
		for _, release := range releases {
			release()
		}
	}
}

func (f *floor) read(socket net.PacketConn) {
	buffer := make([]byte, snapshotBytes)
	for {
		if _, _, err := socket.ReadFrom(buffer); err != nil {
			return
		}
		f.received.Add(1)
	}
}

// carry sends the traffic of so many ticks, and returns how many datagrams that was.
func (f *floor) carry(tb testing.TB, ticks int) (sent int64) {
	tb.Helper()
	began := time.Now()
	for slot := range ticks * slots {
		time.Sleep(time.Until(began.Add(time.Duration(slot) * tick / slots)))
		for _, flow := range f.flows[slot%slots] {
			if slot/slots%flow.every != flow.remainder {
				continue
			}
			if _, err := flow.from.WriteTo(flow.payload, flow.to); err != nil {
				tb.Fatal(err)
			}
			sent++
		}
	}
	for giveUp := time.Now().Add(2 * time.Second); f.received.Load() < sent && time.Now().Before(giveUp); {
		time.Sleep(tick)
	}
	return sent
}

// floorCost runs the floor, and returns its CPU time for a bot's tick in microseconds.
func floorCost(tb testing.TB, network bareNetwork, bots int, length time.Duration) float64 {
	tb.Helper()
	f, stop := openFloor(tb, network, bots)
	defer stop()
	ticks, meter := int(length/tick), run.StartMeter()
	sent := f.carry(tb, ticks)
	cpu := meter.Cost().CPUSeconds
	if lost := sent - f.received.Load(); lost > sent/100 {
		tb.Fatalf("the floor lost %d of %d datagrams, so the machine is too busy to measure", lost, sent)
	}
	return cpu * 1e6 / float64(bots*ticks)
}

func TestTheFloorCarriesItsTraffic(t *testing.T) {
	for name, network := range map[string]bareNetwork{"vnet": bareVNet, "udp": bareUDP} {
		f, stop := openFloor(t, network, 24)
		sent := f.carry(t, 6)
		stop()
		if want := int64(24 * (6 + 6/snapshotEvery)); sent != want || f.received.Load() != want {
			t.Errorf("bare %s sent %d datagrams and received %d, want %d", name, sent, f.received.Load(), want)
		}
	}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
