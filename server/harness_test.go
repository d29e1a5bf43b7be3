package server

import (
	"net/netip"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

func TestMain(m *testing.M) {
	testenv.SeedProperties(100)
	os.Exit(m.Run())
}

const tick = 16 * time.Millisecond

var usual = driver.ServerSettings{
	Tick: tick, SnapshotEvery: 3, MatchSize: 12, Map: "open", Starved: driver.Repeat,
	MaxQueue: 60, Timeout: 5 * time.Second, MaxRewind: 350 * time.Millisecond, Damage: true,
}

func waiting() driver.ServerSettings {
	settings := usual
	settings.Starved = driver.Wait
	return settings
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// A bench is one match, and clients that speak to it with no link between.
type bench struct {
	t failer
	*match
	now time.Duration
	// sent holds the match's last datagram, and sends counts them all.
	sent    []byte
	sends   int
	vacated []netip.AddrPort
	counts  counts
}

type counts struct {
	metric.Discard
	totals [metric.JournalOverflow + 1]int
	cause  string
}

func (c *counts) Count(id metric.ID, _ time.Duration, n int) { c.totals[id] += n }

func (c *counts) CountCause(id metric.ID, _ time.Duration, cause string, n int) {
	c.totals[id], c.cause = c.totals[id]+n, cause
}

func newBench(t failer, settings driver.ServerSettings) *bench {
	t.Helper()
	s, err := New(settings)
	if err != nil {
		t.Fatalf("New: %v", err)
	}
	b := &bench{t: t}
	b.match = newMatch(s, driver.MatchConfig{
		Secret: [32]byte{1}, Probe: driver.NoProbe{}, Recorder: &b.counts,
		Send:   func(_ netip.AddrPort, packet []byte) { b.sent, b.sends = append(b.sent[:0], packet...), b.sends+1 },
		Vacate: func(address netip.AddrPort) { b.vacated = append(b.vacated, address) },
	})
	return b
}

func address(n int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(1000+n))
}

// ask sends a message, and reads the answer into reply. It returns its kind, or 0.
func (b *bench) ask(from netip.AddrPort, kind wire.Kind, message, reply wire.Message) wire.Kind {
	b.sent = b.sent[:0]
	b.Receive(b.now, from, wire.Write(nil, kind, message))
	answer, body, _ := wire.Open(b.sent)
	wire.Read(body, reply)
	return answer
}

func (b *bench) cookie(from netip.AddrPort, nonce uint32) (cookie wire.Cookie) {
	b.ask(from, wire.KindHello, &wire.Hello{Version: wire.Version, Nonce: nonce}, &cookie)
	return cookie
}

type fakeClient struct {
	*bench
	address  netip.AddrPort
	welcome  wire.Welcome
	header   wire.InputsHeader
	datagram []byte
}

func (b *bench) join(n int) *fakeClient {
	b.t.Helper()
	c := &fakeClient{bench: b, address: address(n)}
	cookie := b.cookie(c.address, 7)
	if kind := b.ask(c.address, wire.KindConnect, &cookie, &c.welcome); kind != wire.KindWelcome {
		b.t.Fatalf("a connect was answered with kind %d", kind)
	}
	c.header = wire.InputsHeader{Token: c.welcome.Token, Epoch: 1, Ack: c.welcome.Tick, Starting: true, Start: wire.Start{First: 1}}
	return c
}

// send sends the inputs from first to last. Each one's yaw is its number.
func (c *fakeClient) send(first, last int64) {
	var inputs []game.Input
	for seq := last; seq >= first; seq-- {
		inputs = append(inputs, game.Input{Keys: game.Keys{Throttle: game.FullThrottle}, Aim: game.Aim{Yaw: game.Angle(seq)}})
	}
	c.sendInputs(last, inputs)
}

func (c *fakeClient) sendInputs(newest int64, inputs []game.Input) {
	c.header.Newest = newest
	c.datagram = wire.WriteInputs(c.datagram, &c.header, inputs)
	c.Receive(c.now, c.address, c.datagram)
}

func (b *bench) run(ticks int) {
	for range ticks {
		b.now = max(b.now, b.due)
		b.Advance(b.now)
	}
}

// turns runs ticks, and returns the first player's records of them.
func (b *bench) turns(ticks int) (records []wire.Record) {
	for range ticks {
		b.run(1)
		p := b.players[0]
		records = append(records, slices.Clone(p.journal[len(p.journal)-p.turns:])...)
	}
	return records
}
