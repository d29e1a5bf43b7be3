package tcp_test

import (
	"fmt"
	"math"
	"os"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
	"github.com/loadbot-project/loadbot/netem"
)

const ms = time.Millisecond

func TestMain(m *testing.M) {
	testenv.SeedProperties(150)
	os.Exit(m.Run())
}

type fataler interface{ Fatalf(string, ...any) }

func parse(t fataler, spec string) *netem.Network {
	n, err := networks.Parse(spec, networks.Scope{})
	if err != nil {
		t.Fatalf("%s: %v", spec, err)
	}
	return n.Model
}

// A log keeps all that a link tells.
type log struct {
	sent   []tcp.Transmission
	delays [2][]time.Duration
}

func (l *log) Transmitted(t tcp.Transmission) { l.sent = append(l.sent, t) }

func (l *log) Delivered(direction tcp.Direction, _ int, written, at time.Duration) {
	l.delays[direction] = append(l.delays[direction], at-written)
}

func newLink(n *netem.Network, seed uint64) (*tcp.Link, *log) {
	up, down := n.Links(seed)
	l := new(log)
	return tcp.NewLink(&up, &down, l), l
}

func discard(f *tcp.Flow) int {
	data, _ := f.Peek()
	f.Discard(len(data))
	return len(data)
}

// A game sends messages both ways at steady rates, over a network with a round trip and more.
type game struct {
	rtt       time.Duration
	more      string
	hz, bytes [2]int
}

// Each connection of a game plays for gameLength, from a second after it is dialled.
const gameLength = 21 * time.Second

func (g game) spec() string { return fmt.Sprintf("{rtt: %v, %s}", g.rtt, g.more) }

func (g game) String() string { return fmt.Sprintf("%s at %v Hz of %v B", g.spec(), g.hz, g.bytes) }

func (g game) interval(d tcp.Direction) time.Duration { return time.Second / time.Duration(g.hz[d]) }

// phase spreads the first messages of connections over an interval.
func (g game) phase(d tcp.Direction, conn int) time.Duration {
	_, share := math.Modf(float64(conn) * [2]float64{math.Phi, math.Sqrt2}[d])
	return time.Duration(share * float64(g.interval(d)))
}

// A feel is a mean delay beyond half the round trip in ms, and the percentage that was over 10 ms beyond it.
type feel struct{ extra, held float64 }

func (f feel) String() string { return fmt.Sprintf("%.1f ms, %.1f%%", f.extra, f.held) }

func (g game) feel(delays []time.Duration) (f feel) {
	for _, delay := range delays {
		extra := delay - g.rtt/2
		f.extra += extra.Seconds() * 1000 / float64(len(delays))
		if extra > 10*ms {
			f.held += 100 / float64(len(delays))
		}
	}
	return f
}

func (g game) model(t *testing.T, conns int) [2]feel {
	t.Helper()
	network := parse(t, g.spec())
	var delays [2][]time.Duration
	for i := range conns {
		link, log := newLink(network, uint64(i))
		c := link.Dial(0)
		for !c.Accepted() {
			link.Advance(link.Next())
		}
		start := log.sent[len(log.sent)-1].At + time.Second
		next := [2]time.Duration{start + g.phase(tcp.Up, i), start + g.phase(tcp.Down, i)}
		for message := make([]byte, max(g.bytes[0], g.bytes[1])); min(next[0], next[1]) < start+gameLength; {
			d, f := tcp.Up, &c.Up
			if next[tcp.Down] < next[tcp.Up] {
				d, f = tcp.Down, &c.Down
			}
			discard(f)
			f.Write(next[d], message[:g.bytes[d]])
			next[d] += g.interval(d)
		}
		link.Advance(time.Hour)
		for d := range delays {
			delays[d] = append(delays[d], log.delays[d]...)
		}
	}
	return [2]feel{g.feel(delays[tcp.Up]), g.feel(delays[tcp.Down])}
}

func agree(t *testing.T, g game, model, kernel [2]feel) {
	t.Helper()
	for d, name := range []string{"up", "down"} {
		m, k := model[d], kernel[d]
		report := t.Logf
		if !(math.Abs(m.extra-k.extra) <= max(0.3*k.extra, 2) && math.Abs(m.held-k.held) <= max(0.3*k.held, 1.5)) {
			report = t.Errorf
		}
		report("%v, %s: the model has %v, and the kernel %v", g, name, m, k)
	}
}
