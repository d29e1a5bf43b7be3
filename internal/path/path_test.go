package path

import (
	"errors"
	"net/netip"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/netem"
)

// A rig is one path to a server that echoes, on a virtual clock.
type rig struct {
	now     time.Duration
	bundle  Bundle
	path    Path
	socket  transport.Socket
	senders map[netip.AddrPort]int
	echoes  int
}

func newRig(t *testing.T, spec string) *rig {
	t.Helper()
	r := &rig{senders: map[netip.AddrPort]int{}}
	parsed, err := networks.Parse(spec, networks.Scope{})
	if err != nil {
		t.Fatal(err)
	}
	network := parsed.Model
	station, err := transport.Direct(func() time.Duration { return r.now }).NewStation()
	if err != nil {
		t.Fatal(err)
	}
	if r.socket, err = station.Listen(transport.Loopback, r); err != nil {
		t.Fatal(err)
	}
	r.bundle = NewBundle(station, 1)
	r.bundle.Init(&r.path, 0, network, 1, metric.Discard{})
	r.path.Receiving = true
	return r
}

func (r *rig) Lost(time.Duration, int) {}

func (r *rig) Receive(_ time.Duration, from netip.AddrPort, packet []byte) {
	r.senders[from]++
	r.socket.Send(from, packet)
}

func (r *rig) open(t *testing.T, target *Target) {
	t.Helper()
	if err := r.path.Open(r.now, target); err != nil {
		t.Fatal(err)
	}
}

func (r *rig) send(packets int) {
	for range packets {
		r.path.Send(r.now, []byte("ping"))
	}
}

func (r *rig) drain() {
	for b := &r.bundle; min(b.NextUp(), b.NextDown()) != driver.Never; {
		if r.now = min(b.NextUp(), b.NextDown()); r.now == b.NextUp() {
			b.PopUp()
		} else {
			b.PopDown()
			r.echoes++
		}
	}
}

func TestTheLedgerMissesNoPacket(t *testing.T) {
	r := newRig(t, "{rtt: 80ms, loss: 10%, duplicate: 10%}")
	r.open(t, Hosted(r.socket.Addr()))
	r.send(linkPacketsMax + 1000)
	if !r.bundle.Balances() || r.bundle.Ledgers[Up].Dropped[ByMachine] == 0 {
		t.Errorf("with a full link the ledger is %+v", r.bundle.Ledgers)
	}
	r.drain()
	if l := r.bundle.Ledgers[Down]; l.Duplicated == 0 || l.Dropped[netem.Lost] == 0 || !r.bundle.Balances() || !r.path.Idle() {
		t.Errorf("the ledger is %+v, want duplicates, drops and nothing left on a link", l)
	}
	r.bundle.Ledgers[Up].Delivered--
	if r.bundle.Balances() {
		t.Error("a packet vanished, and the ledger still balances")
	}
}

func TestPacketsWaitForAnAddress(t *testing.T) {
	r := newRig(t, "{rtt: 80ms}")
	r.send(heldMax + 5)
	r.now = time.Second
	r.open(t, &Target{addr: r.socket.Addr()})
	r.drain()
	if r.echoes != heldMax || r.now != time.Second+80*time.Millisecond || r.senders[r.path.Addr()] != heldMax {
		t.Errorf("%d packets came back by %v, want %d a round trip after the path was opened", r.echoes, r.now, heldMax)
	}
}

func TestOnlyAHostedMatchSeesOneAddressForAllLives(t *testing.T) {
	for hosted, want := range map[bool]int{true: 1, false: 3} {
		r := newRig(t, "perfect")
		target := &Target{addr: r.socket.Addr(), hosted: hosted}
		for range 3 {
			r.open(t, target)
			r.send(1)
			r.drain()
		}
		if len(r.senders) != want {
			t.Errorf("hosted %t: three lives came from %d addresses, want %d", hosted, len(r.senders), want)
		}
	}
}

func TestFindKeepsToWhatIsAllowed(t *testing.T) {
	targets := Targets{Allows: func(name string) bool { return name == "127.0.0.1:7" }}
	if _, err := targets.Find(t.Context(), "127.0.0.1:9"); !errors.Is(err, ErrNotAllowed) {
		t.Errorf("a server that is not allowed gives the error %v", err)
	}
	first, err := targets.Find(t.Context(), "127.0.0.1:7")
	if again, _ := targets.Find(t.Context(), "127.0.0.1:7"); err != nil || again != first {
		t.Errorf("one name gave the targets %p and %p, and the error %v", first, again, err)
	}
}

type listener func(Transmission)

func (l listener) Packet(sent Transmission) { l(sent) }

func TestARebindChangesTheAddressAndLosesWhatGoesToTheOldOne(t *testing.T) {
	r := newRig(t, "{rtt: 80ms, events: [{from: 1s, every: 1s, rebind: true}]}")
	r.open(t, Hosted(r.socket.Addr()))
	unbound, told := 0, 0
	r.path.OnAddress = func(netip.AddrPort) { told++ }
	r.path.Listener = listener(func(sent Transmission) {
		if sent.Direction == Down && sent.Drop == netem.OldAddress {
			unbound++
		}
	})
	const lives = 4 * lapsedMax
	first := r.path.Addr()
	for second := range time.Duration(lives) {
		r.now = second * time.Second
		r.socket.Send(first, []byte("for the first address"))
		r.send(2)
		r.drain()
	}
	if len(r.senders) != lives || told != lives || r.echoes != 2*lives+1 || unbound != lives-1 || !r.bundle.Balances() {
		t.Errorf("%d addresses, %d told of, %d packets back and %d lost to the first address", len(r.senders), told, r.echoes, unbound)
	}
	if lost := r.bundle.station.Totals().Lost; lost > 0 || len(r.path.lapsed) > lapsedMax {
		t.Errorf("the machine lost %d packets, and keeps %d sockets", lost, len(r.path.lapsed))
	}
}

func TestFlowsShareTheLinksAndEndWithTheLife(t *testing.T) {
	r := newRig(t, "{rtt: 80ms, up: {rate: 256kbit}}") // on which a ping takes 1 ms
	r.open(t, At(r.socket.Addr()))
	other := &rig{senders: map[netip.AddrPort]int{}}
	var err error
	if other.socket, err = r.bundle.station.Listen(transport.Loopback, other); err != nil {
		t.Fatal(err)
	}
	flow, err := r.path.OpenFlow(0, At(other.socket.Addr()))
	if err != nil {
		t.Fatal(err)
	}
	var echoedAt time.Duration
	flow.OnPacket = func(at time.Duration, _ []byte) { echoedAt = at }
	r.send(10)
	flow.Send(0, []byte("ping"))
	r.drain()
	if echoedAt != 91*time.Millisecond || len(other.senders) != 1 || r.senders[r.path.Addr()] != 10 {
		t.Errorf("behind ten packets of another flow, the echo came at %v; the servers heard %v and %v", echoedAt, r.senders, other.senders)
	}

	flow.Send(r.now, []byte("goodbye"))
	r.path.EndLife(r.now)
	if r.path.Idle() {
		t.Error("the path is idle with a goodbye on its link")
	}
	r.drain()
	packets := map[netip.AddrPort]int64{}
	for traffic := range r.bundle.Traffic {
		packets[traffic.Addr] = traffic.Packets
	}
	if !r.path.Idle() || packets[other.socket.Addr()] != 3 || packets[r.socket.Addr()] != 20 {
		t.Errorf("after the life, idle is %t and the packets were %v", r.path.Idle(), packets)
	}
}

func TestADatagramOnAFlowAllocatesNothing(t *testing.T) {
	r := newRig(t, "{rtt: 80ms}")
	flow, err := r.path.OpenFlow(0, At(r.socket.Addr()))
	if err != nil {
		t.Fatal(err)
	}
	packet := []byte("ping")
	allocs := testing.AllocsPerRun(100, func() {
		flow.Send(r.now, packet)
		r.drain()
	})
	if allocs != 0 || r.echoes == 0 {
		t.Errorf("%v allocations a round trip, with %d echoes", allocs, r.echoes)
	}
}
