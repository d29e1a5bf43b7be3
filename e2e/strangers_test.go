//go:build unix

package e2e

import (
	"math/rand/v2"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// A client speaks the arena's protocol by hand, to a server that the test started.
type client struct {
	t    testing.TB
	conn net.Conn
	wire.Welcome
}

func (s served) dial() *client {
	s.t.Helper()
	conn, err := net.Dial("udp", s.address)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { conn.Close() })
	return &client{t: s.t, conn: conn}
}

func (c *client) send(packet []byte) {
	c.t.Helper()
	if _, err := c.conn.Write(packet); err != nil {
		c.t.Fatal(err)
	}
}

// ask wants the next datagram from the server to be an answer of this kind,
// and returns how much larger than the request it was.
func (c *client) ask(request []byte, want wire.Kind, answer wire.Message) (growth int) {
	c.t.Helper()
	c.send(request)
	buffer := make([]byte, wire.DatagramMax)
	_ = c.conn.SetReadDeadline(time.Now().Add(testTimeout))
	n, err := c.conn.Read(buffer)
	if kind, body, _ := wire.Open(buffer[:n]); kind != want || !wire.Read(body, answer) {
		c.t.Fatalf("the answer is of kind %d (%v), want %d", kind, err, want)
	}
	return n - len(request)
}

func hello(version uint16) []byte {
	return wire.Write(nil, wire.KindHello, &wire.Hello{Version: version, Nonce: 7})
}

func (s served) join() *client {
	s.t.Helper()
	c, cookie := s.dial(), &wire.Cookie{}
	c.ask(hello(wire.Version), wire.KindChallenge, cookie)
	c.ask(wire.Write(nil, wire.KindConnect, cookie), wire.KindWelcome, &c.Welcome)
	return c
}

// inputs makes a datagram of the ten inputs up to newest.
func (c *client) inputs(token uint32, newest int64) []byte {
	header := wire.InputsHeader{Token: token, Epoch: 1, Newest: newest, Ack: c.Tick, Starting: newest == 10, Start: wire.Start{First: 1}}
	return wire.WriteInputs(nil, &header, make([]game.Input, 10))
}

func rejected(cause wire.Flaw) string {
	return `packets_rejected_total{cause="` + string(cause) + `",group=""}`
}

func TestStrangersGetNoMoreThanTheySentAndNoSeat(t *testing.T) {
	t.Parallel()
	s := serve(t, "--json")
	random := rand.NewChaCha8([32]byte{})
	const strangers = 50
	for i := range strangers {
		c := s.dial()
		noise := make([]byte, i*20)
		_, _ = random.Read(noise)
		c.send(noise)
		c.send(make([]byte, 2000))
		c.send(c.inputs(1, 10))
		c.send(wire.Write(nil, wire.KindConnect, &wire.Cookie{Nonce: 7, Proof: random.Uint64()}))

		// Had any of those been answered, that answer would come first.
		var cookie wire.Cookie
		var refusal wire.Refusal
		if growth := max(c.ask(hello(wire.Version), wire.KindChallenge, &cookie), c.ask(hello(wire.Version+1), wire.KindRefusal, &refusal)); growth > 0 {
			t.Fatalf("an answer is %d B larger than its request", growth)
		}
		if refusal.Reason != wire.WrongVersion || refusal.Version != wire.Version {
			t.Fatalf("another version is refused with %+v", refusal)
		}
		s.dial().send(wire.Write(nil, wire.KindConnect, &cookie)) // from an address that was not challenged
	}
	s.reaches(rejected(wire.BadCookie), 2*strangers)
	if players, matches := s.live("players"), s.live("matches"); players != 0 || matches != 0 {
		t.Errorf("strangers hold %v seats in %v matches", players, matches)
	}
	own := s.stop().result().Metrics
	if got, sent := own["packets_rejected"], own["packets_down"].Count; got.Count != 5*strangers || got.Causes["oversized"] != strangers || sent != 2*strangers {
		t.Errorf("%d strangers: rejected %v, and sent %v packets", strangers, got.Causes, sent)
	}
	if lines := strings.Count(s.stderr.String(), "\n"); lines > 5 {
		t.Errorf("the server logged %d lines", lines)
	}
}

func TestBadPacketsOfAPlayerChangeNothing(t *testing.T) {
	t.Parallel()
	// A waiting server runs every input that it accepts, however late.
	s := serve(t, "--json --set server.starved=wait --set server.timeout=1m")
	c := s.join()
	first, second, third := c.inputs(c.Token, 10), c.inputs(c.Token, 20), c.inputs(c.Token, 30)
	c.send(first)
	c.send(second)
	s.reaches("inputs_run_total", 20)

	want := map[string]float64{}
	for _, bad := range []struct {
		packet []byte
		cause  wire.Flaw
	}{
		{third[:len(third)-1], wire.Corrupt},
		{append(third, make([]byte, wire.DatagramMax)...), wire.Oversized},
		{append(third, make([]byte, 9000)...), wire.Oversized},
		{second, wire.Stale},
		{c.inputs(c.Token, 15), wire.Stale},
		{c.inputs(c.Token, 30_000), wire.FarFuture},
		{c.inputs(c.Token+1, 30), wire.BadToken},
		{wire.Write(nil, wire.KindGoodbye, &wire.Parting{Nonce: c.Nonce, Token: c.Token + 1}), wire.BadToken},
	} {
		c.send(bad.packet)
		want[string(bad.cause)]++
		s.reaches(rejected(bad.cause), want[string(bad.cause)])
	}
	s.dial().send(third) // with the token, from another address
	s.reaches(rejected(wire.Unexpected), 1)

	s.reaches("match_ticks_total", s.live("match_ticks_total")+5)
	if run, players := s.live("inputs_run_total"), s.live("players"); run != 20 || players != 1 {
		t.Errorf("%v inputs have run and %v players are seated, want 20 and 1", run, players)
	}
	c.send(third)
	s.reaches("inputs_run_total", 30)
}

func TestOnePlayersFloodDoesNotStarveTheOthers(t *testing.T) {
	t.Parallel()
	const bursts, burst = 500, 100
	s := serve(t, "--json --set server.starved=wait --set server.timeout=1m")
	flooder := s.join()
	bots := s.play("--bots 11 --metrics :0")
	bots.reaches("bots_joined_total", 11)
	packet, began := flooder.inputs(flooder.Token, 10), time.Now()
	for range bursts {
		for range burst {
			flooder.send(packet)
		}
		time.Sleep(time.Millisecond)
	}
	bots.playsOn(300)
	own := s.stop().result().Metrics
	others := bots.wait(exitFail, exitInvalid).result().Metrics
	if lost, stayed := others["inputs_lost"].Count, others["bots_dropped"].Causes["server shut down"]; lost > 0 || stayed != 11 {
		t.Errorf("the others lost %v inputs, and %v of 11 stayed to the end", lost, stayed)
	}
	allowed := 512 + 4*60*time.Since(began).Seconds()
	passed := bursts*burst - own["packets_rejected"].Causes["over_budget"] - own["packets_dropped"].Count
	t.Logf("%v of %d packets reached the match", passed, bursts*burst)
	if passed > allowed {
		t.Errorf("the budget allows only %.0f", allowed)
	}
}
