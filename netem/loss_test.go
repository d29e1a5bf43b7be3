// Millions of packets on one goroutine: the race detector would only slow them.
//go:build !race

package netem_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/loadbot-project/loadbot/netem"
)

func TestLossAndBurstLengthMatchTheory(t *testing.T) {
	const packets = 400_000
	for _, c := range []struct {
		spec        string
		loss, burst float64
	}{
		// Independent losses run on with chance p.
		{"{loss: 1%}", 0.01, 1 / 0.99},
		{"{loss: 30%}", 0.3, 1 / 0.7},
		{"{loss: 30%, burst: 1}", 0.3, 1},
		{"{loss: 75%, burst: 2}", 0.75, 3},
		{"{loss: 2%, burst: 5}", 0.02, 5},
		{"{loss: 60%, burst: 4}", 0.6, 4},
		{"netem loss 10% 25%", 0.1, 1 / (0.75 * 0.9)},
		// Two states: bad for p/(p+r) of the time, and for 1/r packets each time.
		{"netem loss gemodel 5%", 0.05, 1 / 0.95},
		{"netem loss gemodel 1% 10%", 1.0 / 11, 10},
		{"netem loss gemodel 100 0 1", 0.01, 1 / 0.99},
		{"netem loss state 5%", 0.05, 1 / 0.95},
		{"netem loss state 2% 25%", 2.0 / 27, 4},
		// A loss is followed by another with chance P(two in a row)/P(loss).
		{"netem loss gemodel 1% 10% 70% 0.1%", 0.71 / 11, 1 / (1 - (0.7*(0.9*0.7+0.1*0.001)+10*0.001*(0.01*0.7+0.99*0.001))/0.71)},
		// With state 1 at weight 1: state 3 has p13/p31, 2 has that times p32/p23, and 4 has p14.
		{"netem loss state 2% 20% 30% 40% 1%", 0.11 / 1.185, 0.11 / (0.1*0.5 + 0.01)},
	} {
		t.Run(c.spec, func(t *testing.T) {
			s := send(uplink(t, c.spec), packets, 32, tick)
			bursts := s.bursts()
			// Losses come a burst at a time, so there are fewer independent trials.
			near(t, "loss", s.share(dropped), c.loss, binomial(c.loss, packets)*math.Sqrt(2*c.burst))
			near(t, "mean burst", stat.Mean(bursts, nil), c.burst, 4*stat.StdErr(stat.StdDev(bursts, nil), float64(len(bursts))))
		})
	}
}

func TestBurstLengthsAreGeometric(t *testing.T) {
	bursts := send(uplink(t, "{loss: 10%, burst: 4}"), 400_000, 32, tick).bursts()
	counts := map[float64]float64{}
	for _, length := range bursts {
		counts[length]++
	}
	for length := 1.0; length <= 10; length++ {
		want := math.Pow(0.75, length-1) * 0.25
		near(t, fmt.Sprint("share of length ", length), counts[length]/float64(len(bursts)), want, binomial(want, len(bursts)))
	}
}

func TestBurstyLossHasItsRateFromTheFirstPacket(t *testing.T) {
	const clients = 20_000
	n, lost := parse(t, "{loss: 20%, burst: 50}"), 0.0
	for seed := range uint64(clients) {
		if up, _ := n.Links(seed); dropped(send(&up, 3, 32, tick).fates[2]) {
			lost++
		}
	}
	near(t, "loss", lost/clients, 0.2, binomial(0.2, clients))
}

func TestDirectionsAndClientsLoseIndependently(t *testing.T) {
	const packets = 100_000
	n := parse(t, "{loss: 20%}")
	up, down := n.Links(1)
	neighbour, _ := n.Links(2)
	first := send(&up, packets, 32, tick)
	for name, link := range map[string]*netem.Link{"its downlink": &down, "the next client": &neighbour} {
		both := 0.0
		for i, fate := range send(link, packets, 32, tick).fates {
			if dropped(fate) && dropped(first.fates[i]) {
				both++
			}
		}
		near(t, "loss shared with "+name, both/packets, 0.04, binomial(0.04, packets))
	}
}

func TestABurstEndsAfterAnIdleTime(t *testing.T) {
	const packets = 100_000
	for _, c := range []struct {
		spec     string
		interval time.Duration
		burst    float64
	}{
		{"{loss: 10%, burst: 4}", 250 * ms, 4},
		{"{loss: 10%, burst: 4}", 251 * ms, 1 / 0.9},
		{"{loss: 10%, burst: 4, burst_idle: 2s}", time.Second, 4},
		{"{events: [{loss: 10%, burst: 4}]}", time.Second, 1 / 0.9},
		{"netem loss 10% 50%", time.Second, 2 / 0.9},
		{"netem loss gemodel 2.7778% 25%", time.Second, 4},
	} {
		s, what := send(uplink(t, c.spec), packets, 32, c.interval), fmt.Sprint(c.spec, " every ", c.interval)
		near(t, what+": loss", s.share(dropped), 0.1, 3*binomial(0.1, packets))
		near(t, what+": burst", stat.Mean(s.bursts(), nil), c.burst, c.burst/15)
	}
}
