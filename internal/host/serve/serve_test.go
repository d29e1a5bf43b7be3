package serve

import (
	"context"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// testTimeout only runs out when a test is about to fail.
const testTimeout = 20 * time.Second

// A fixture is an echoGame on loopback.
type fixture struct {
	*Server
	t    *testing.T
	game *echoGame
}

func newFixture(t *testing.T, matchSize, maxPlayers int) fixture {
	t.Helper()
	conn, _, err := transport.ListenUDP("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	game := &echoGame{}
	layout, err := record.NewLayout(record.Spec{Metrics: Metrics(game), Tick: testTick})
	if err != nil {
		t.Fatal(err)
	}
	now := clock.Start().Elapsed
	s := New(conn, Config{
		Game: game, Settings: driver.ServerSettings{Tick: testTick, MatchSize: matchSize}, MaxPlayers: maxPlayers, Workers: 2,
		Now: now, Layout: layout, Ticks: probe.New(false, nil).Watch(probe.Config{Now: now}),
	})
	t.Cleanup(func() {
		conn.Close()
		if opened, closed, misuse := game.opened.Load(), game.closed.Load(), game.misuse.Load(); opened != closed || misuse > 0 {
			t.Errorf("%d matches were opened and %d closed, and %d calls broke the driver's contract", opened, closed, misuse)
		}
	})
	return fixture{s, t, game}
}

// start runs the server until stop, which returns its figures.
func (f fixture) start() (stop func() *result.Result) {
	ctx, cancel := context.WithCancel(f.t.Context())
	ended := make(chan error)
	go func() { ended <- f.Run(ctx) }()
	stop = sync.OnceValue(func() *result.Result {
		cancel()
		if err := <-ended; err != nil {
			f.t.Error(err)
		}
		return f.result()
	})
	f.t.Cleanup(func() { stop() })
	return stop
}

func (f fixture) result() *result.Result {
	outcome := record.Outcome{Ticks: f.Ticks.Report()}
	collectors := f.Finish(&outcome)
	return f.Layout.Result(outcome, collectors...)
}

func (f fixture) wantLoad(players, matches int) {
	f.t.Helper()
	if got, want := f.Load(), (Load{players, matches}); got != want {
		f.t.Fatalf("the load is %+v, want %+v", got, want)
	}
}

type client struct {
	t    *testing.T
	conn net.Conn
}

func (f fixture) dial() client {
	conn, err := net.Dial("udp", f.conn.LocalAddr().String())
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { conn.Close() })
	return client{f.t, conn}
}

func (f fixture) join() client {
	f.t.Helper()
	c := f.dial()
	c.ask("join", "join")
	return c
}

func (c client) say(text string) {
	if _, err := c.conn.Write([]byte(text)); err != nil {
		c.t.Error(err)
	}
}

// hear waits for a packet, and passes over ticks on the way.
func (c client) hear(want string) {
	c.t.Helper()
	_ = c.conn.SetReadDeadline(time.Now().Add(testTimeout))
	for buffer := make([]byte, datagramMax); ; {
		n, err := c.conn.Read(buffer)
		if got := string(buffer[:n]); got == want {
			return
		} else if got != "tick" {
			c.t.Fatalf("heard %q (%v), want %q", got, err, want)
		}
	}
}

func (c client) ask(text, want string) {
	c.t.Helper()
	c.say(text)
	c.hear(want)
}

func TestMatchesOpenAndCloseWithTheirPlayers(t *testing.T) {
	f := newFixture(t, 2, 100)
	stop := f.start()
	f.wantLoad(0, 0)
	a, b, c := f.join(), f.join(), f.join()
	f.wantLoad(3, 2)

	c.ask("leave", "leave")
	f.wantLoad(2, 1)
	c.ask("still here", "who?")

	a.ask("leave", "leave")
	c.ask("join", "join")
	f.wantLoad(2, 1)

	b.ask("leave", "leave")
	c.ask("leave", "leave")
	f.wantLoad(0, 0)
	if peak, opened := stop().Run.Bots, f.game.opened.Load(); peak != 3 || opened != 2 {
		t.Errorf("at most %d players in %d matches, want 3 in 2", peak, opened)
	}
}

func TestFullServerSaysSoUntilSomeoneLeaves(t *testing.T) {
	f := newFixture(t, 12, 2)
	f.start()
	a, _, late := f.join(), f.join(), f.dial()
	late.ask("join", "full")
	f.wantLoad(2, 1)
	a.ask("leave", "leave")
	late.ask("join", "join")
}

func TestStoppingSaysGoodbyeAndKeepsTheFigures(t *testing.T) {
	f := newFixture(t, 1, 100)
	stop := f.start()
	players := []client{f.join(), f.join(), f.join()}
	for _, p := range players {
		p.hear("tick")
	}
	r := stop()
	for _, p := range players {
		p.hear("bye")
	}
	ticks := r.Metrics["match_ticks"].Count
	if ticks < 3 || r.Ticks == nil {
		t.Errorf("%d ticks with the profile %v, want at least 3 and a profile", ticks, r.Ticks)
	}
	for name, want := range map[string]int64{
		"packets_up": 3, "bytes_up": 12, "packets_down": ticks + 6, "tick_time": ticks, "tick_lateness": ticks,
	} {
		if got := r.Metrics[name].Count; got != want {
			t.Errorf("%s counts %d, want %d", name, got, want)
		}
	}
	if r.Verdict != result.Unjudged {
		t.Errorf("the verdict is %s, without a rule to judge by", r.Verdict)
	}
}

func TestOversizedPacketsAreCountedAndReachNoGame(t *testing.T) {
	f := newFixture(t, 12, 100)
	stop := f.start()
	player, stranger := f.join(), f.dial()
	largest := strings.Repeat("x", payloadMax)
	player.say(largest + "x")
	stranger.say(strings.Repeat("x", 9000))
	player.ask(largest, largest)
	stranger.ask("", "who?")
	r := stop()
	if got := r.Metrics["packets_rejected"].Causes[causeOversized]; got != 2 {
		t.Errorf("%d oversized packets were counted, want 2", got)
	}
	if sent, ticks := r.Metrics["packets_down"].Count, r.Metrics["match_ticks"].Count; sent-ticks != 4 {
		t.Errorf("%d packets were sent beside ticks, want the welcome, two answers and the goodbye", sent-ticks)
	}
}

func TestClosedSocketIsAnError(t *testing.T) {
	f := newFixture(t, 12, 100)
	f.conn.Close()
	if err := f.Run(t.Context()); err == nil {
		t.Error("Run ended without an error")
	}
}

// address names a client of an unplugged fixture.
func address(n int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, byte(n >> 8), byte(n)}), 9)
}

// unplugged is a fixture that the test drives by hand. Nothing that it sends leaves it.
func unplugged(t *testing.T, matchSize, maxPlayers int) fixture {
	t.Helper()
	f := newFixture(t, matchSize, maxPlayers)
	f.conn.Close()
	return f
}

func (f fixture) finish() *result.Result {
	for _, w := range f.lobby.workers {
		w.host.Close()
	}
	return f.result()
}

func TestFloodCostsOnlyItsSender(t *testing.T) {
	const flood, second = 100_000, time.Second
	f := unplugged(t, 12, 100)
	flooder, honest, stranger := address(1), address(2), address(3)
	f.reader.route(0, flooder, []byte("join"))
	f.reader.route(0, honest, []byte("join"))
	for i := range flood {
		now := second * time.Duration(i) / flood
		f.reader.route(now, flooder, []byte("input"))
		f.reader.route(now, stranger, []byte("noise"))
		if now%testTick == 0 {
			f.reader.route(now, honest, []byte("input"))
		}
	}
	passed := map[netip.AddrPort]int{}
	f.lobby.workers[0].inbox.Drain(func(_ *seat, _ time.Duration, from netip.AddrPort, _ []byte) { passed[from]++ })
	if want := 1 + int(second/testTick); passed[honest] != want {
		t.Errorf("%d of the honest player's %d packets reached the match", passed[honest], want)
	}
	if most := burstPackets + packetsPerTick*int(second/testTick); passed[flooder] > most {
		t.Errorf("%d of the flooder's packets reached the match, want at most %d", passed[flooder], most)
	}
	r := f.finish()
	answered := r.Metrics["packets_down"].Count
	if want := int64(strangerPackets * second / strangerWindow); answered != want {
		t.Errorf("the gate saw %d of the stranger's packets, want %d", answered, want)
	}
	if got, want := r.Metrics["packets_rejected"].Causes[causeOverBudget], 2*flood+1-int64(passed[flooder])-answered; got != want {
		t.Errorf("%d packets were counted as over budget, want %d", got, want)
	}
}

func TestStrangersHoldNoMemory(t *testing.T) {
	f := unplugged(t, 12, 100)
	f.reader.gate = echoGate{driver.GateConfig{Send: func(netip.AddrPort, []byte) {}}}
	n, noise := 0, []byte("noise")
	meet := func() {
		for range 1000 {
			n++
			f.reader.route(0, address(n), noise)
		}
	}
	// The gate's own answer is the one allocation for each packet.
	if allocations := testing.AllocsPerRun(10, meet); allocations > 1000 {
		t.Errorf("1,000 strangers took %v allocations", allocations)
	}
	f.wantLoad(0, 0)
}

// Packets are routed and delivered in every order, so that some are on their
// way to a seat that has been vacated, or to a match that has closed.
func TestChurnLeavesNoSeatOrMatchBehind(t *testing.T) {
	const matchSize, maxPlayers, clients = 3, 10, 16
	f := unplugged(t, matchSize, maxPlayers)
	random := rand.New(rand.NewPCG(1, 2))
	now := time.Duration(0)
	for range 20_000 {
		now += time.Millisecond
		f.reader.route(now, address(random.IntN(clients)), []byte([]string{"join", "input", "leave"}[random.IntN(3)]))
		w := f.lobby.workers[random.IntN(2)]
		if random.IntN(8) == 0 {
			w.inbox.Drain(w.deliver)
		}
		seated := map[*match]int{}
		for _, s := range f.lobby.seats {
			seated[s.match]++
			if seated[s.match] > matchSize || len(f.lobby.seats) > maxPlayers {
				t.Fatalf("%d players in one match, and %d in all", seated[s.match], len(f.lobby.seats))
			}
		}
		f.wantLoad(len(f.lobby.seats), len(seated))
	}
	for n := range clients {
		f.reader.route(now, address(n), []byte("leave"))
	}
	for _, w := range f.lobby.workers {
		w.inbox.Drain(w.deliver)
		if w.host.Len() > 0 || w.load != 0 {
			t.Errorf("a worker is left with %d matches and a load of %d", w.host.Len(), w.load)
		}
	}
	f.wantLoad(0, 0)
	f.Now = func() time.Duration { return now }
	if f.finish().Metrics["packets_rejected"].Causes[causeNoSeat] == 0 || f.game.opened.Load() < 100 {
		t.Error("the churn was too gentle to prove anything")
	}
}

func TestMatchesAreSpreadOverTheTick(t *testing.T) {
	const matches, now = 20, 1234567 * time.Microsecond
	var starts []time.Duration
	for number := range matches {
		starts = append(starts, firstTick(number, now, testTick))
	}
	slices.Sort(starts)
	if starts[0] < now || starts[matches-1] >= now+testTick {
		t.Errorf("the first ticks are from %v to %v, want them within a tick of %v", starts[0], starts[matches-1], now)
	}
	for i := 1; i < matches; i++ {
		if gap := starts[i] - starts[i-1]; gap < testTick/matches/3 {
			t.Errorf("two of %d matches tick %v apart", matches, gap)
		}
	}
}

func TestTickThatEndsAfterTheNextIsDueOverruns(t *testing.T) {
	f := unplugged(t, 12, 100)
	for _, timing := range []driver.TickTiming{{Took: testTick}, {Took: testTick + 1}, {Late: testTick, Took: 1}} {
		p := probe.Recording(fixedProbe{timing: timing}, f.reader.recorder, testTick)
		p.Begin(0)
		p.End()
	}
	if got := f.finish().Metrics["tick_overruns"].Count; got != 2 {
		t.Errorf("%d overruns, want 2", got)
	}
}

type fixedProbe struct {
	driver.NoProbe
	timing driver.TickTiming
}

func (p fixedProbe) End() (driver.TickTiming, bool) { return p.timing, true }

func TestOverflowOfTheSocketIsCountedAndExplained(t *testing.T) {
	const sent = 200
	f := newFixture(t, 12, 100)
	if _, known := transport.KernelDrops(f.conn); !known {
		t.Skip("this system does not count a socket's drops")
	}
	f.BufferBytes = 4096
	if err := f.conn.SetReadBuffer(f.BufferBytes); err != nil {
		t.Fatal(err)
	}
	c := f.dial()
	for range sent {
		c.say("noise")
	}
	stop := f.start()
	c.hear("who?")
	r := stop()
	read, dropped := r.Metrics["packets_up"].Count, r.Metrics["packets_dropped"].Causes["machine"]
	if dropped == 0 || read+dropped != sent {
		t.Errorf("%d read and %d dropped, want %d in all and some dropped", read, dropped, sent)
	}
	if len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], "rmem_max") {
		t.Errorf("the warnings are %q, want one with the remedy", r.Warnings)
	}
}
