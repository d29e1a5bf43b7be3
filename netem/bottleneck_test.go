// Millions of packets on one goroutine: the race detector would only slow them.
//go:build !race

package netem_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/netem"
)

// kilobyte is the payload of a packet that takes 1,000 B on the line.
const kilobyte = 1000 - 28

// throughput is in bits a second, from the first arrival to the last.
func (s stream) throughput() float64 {
	arrived := slices.DeleteFunc(slices.Clone(s.fates), dropped)
	return float64(len(arrived)-1) * 8000 / (arrived[len(arrived)-1].Due[0] - arrived[0].Due[0]).Seconds()
}

func TestOverloadedLineCarriesItsRateAndBloats(t *testing.T) {
	// 8 Mbit/s is offered. At 1 Mbit/s a packet takes 8 ms.
	for _, c := range []struct {
		spec           string
		rate, maxDelay float64
	}{
		{"{rate: 1Mbit}", 1e6, 1008},
		{"{rate: 1Mbit, queue: 200ms, delay: 30ms}", 1e6, 238},
		{"{rate: 1Mbit, queue: 10kB}", 1e6, 80},
		{"{rate: 1Mbit, queue: 200ms, loss: 10%}", 1e6, 208},
		{"{rate: 1Mbit, queue: 200ms, overhead: 250B}", 0.8e6, 210},
		{"netem rate 125kbps -14 limit 20", 1e6, 160},
		{"netem rate 1mbit -14", 1e6, 8000},
		// tc's limit counts delayed packets too: 100 in 502 ms.
		{"netem limit 100 rate 4mbit -14 delay 500ms", 100 * 8000 / 0.502, 601},
	} {
		t.Run(c.spec, func(t *testing.T) {
			s := send(uplink(t, c.spec), 100_000, kilobyte, ms)
			near(t, "throughput", s.throughput(), c.rate, c.rate/200)
			near(t, "greatest delay", slices.Max(s.delays()), c.maxDelay, 1)
			if s.share(func(f netem.Fate) bool { return f.Drop == netem.Overflow }) < 0.7 || !s.inOrder() {
				t.Error("the excess must overflow, and the rest stay in order")
			}
		})
	}
}

func TestIdleLineAddsOnlyThePacketsOwnTime(t *testing.T) {
	delays := send(uplink(t, "{rate: 1Mbit, delay: 5ms}"), 100, kilobyte, 9*ms).delays()
	if len(delays) != 100 || slices.Min(delays) != 13 || slices.Max(delays) != 13 {
		t.Errorf("got %v, want 13 ms for each", delays)
	}
}

func TestTraceDeliversAtItsOpportunities(t *testing.T) {
	path := writeFile(t, t.TempDir(), "cell.up", "10\n10\n30\n100\n")
	link := uplink(t, "{recording: '"+path+"', offset: 0s}")
	for i, c := range []struct {
		at   time.Duration
		size int
		due  time.Duration
	}{
		{0, 1472, 10 * ms},
		{0, 700, 10 * ms}, // small packets share an opportunity
		{0, 700, 10 * ms},
		{0, 700, 30 * ms}, // and one may straddle two
		{31 * ms, 32, 100 * ms},
		{100 * ms, 32, 100 * ms},
		{101 * ms, 32, 110 * ms}, // the second lap
		{10_015 * ms, 32, 10_030 * ms},
	} {
		if fate := link.Send(c.at, c.size); fate.Due[0] != c.due {
			t.Errorf("packet %d is due at %v, want %v", i, fate.Due[0], c.due)
		}
	}
}

func TestTracePairGivesEachDirectionItsCapacity(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "cell.up", "4\n40\n")
	n := parse(t, writeFile(t, dir, "cell.down", strings.Repeat("7\n", 9)+"40\n"))
	up, down := n.Links(3)
	near(t, "uplink", send(&up, 100_000, kilobyte, ms).throughput(), 2*12_000/0.04, 3000)
	near(t, "downlink", send(&down, 100_000, kilobyte, ms).throughput(), 10*12_000/0.04, 3000)
	if files := n.Files(); len(files) != 2 {
		t.Errorf("the files are %v", files)
	}
}
