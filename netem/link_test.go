// Millions of packets on one goroutine: the race detector would only slow them.
//go:build !race

package netem_test

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/loadbot-project/loadbot/netem"
)

func TestDelayQuantilesMatchTheory(t *testing.T) {
	const packets = 200_000
	// tc's Pareto has shape 3, with its mean of 1.5 taken off and the rest scaled by 4/3.
	pareto := func(p float64) float64 { return (distuv.Pareto{Xm: 1, Alpha: 3}.Quantile(p) - 1.5) * 4 / 3 }
	for name, deviation := range map[string]func(float64) float64{
		"uniform":      distuv.Uniform{Min: -1, Max: 1}.Quantile,
		"normal":       distuv.UnitNormal.Quantile,
		"heavy":        pareto,
		"pareto":       func(p float64) float64 { return min(pareto(p), 4) },
		"paretonormal": func(p float64) float64 { return distuv.UnitNormal.Quantile(p)/4 + min(pareto(p), 4)*3/4 },
	} {
		t.Run(name, func(t *testing.T) {
			delays := send(uplink(t, "{rtt: 200ms, jitter: 10ms, distribution: "+name+"}"), packets, 32, tick).delays()
			slices.Sort(delays)
			for _, p := range []float64{0.001, 0.01, 0.25, 0.5, 0.75, 0.9, 0.99, 0.999} {
				low, high := 100+10*deviation(p-binomial(p, packets)), 100+10*deviation(p+binomial(p, packets))
				near(t, fmt.Sprint("quantile ", p), delays[int(p*packets)], (low+high)/2, (high-low)/2+1e-6)
			}
			near(t, "mean", stat.Mean(delays, nil), 100, 0.5)
		})
	}
}

func TestCorrelatedJitterKeepsItsSpread(t *testing.T) {
	delays := send(uplink(t, "{delay: 100ms, jitter: 10ms, jitter_correlation: 75%}"), 200_000, 32, tick).delays()
	near(t, "correlation", stat.Correlation(delays[1:], delays[:len(delays)-1], nil), 0.75, 0.01)
	near(t, "deviation", stat.StdDev(delays, nil), 10/math.Sqrt(3), 0.06)
}

func TestNoPacketArrivesBeforeItWasSent(t *testing.T) {
	if least := slices.Min(send(uplink(t, "{delay: 1ms, jitter: 20ms}"), 1000, 32, tick).delays()); least != 0 {
		t.Errorf("the least delay is %v ms, want 0", least)
	}
}

func TestJitterReordersUnlessOrderIsKept(t *testing.T) {
	const packets = 100_000
	s, swapped := send(uplink(t, "{delay: 50ms, jitter: 10ms}"), packets, 32, 10*ms), 0.0
	for i := 1; i < packets; i++ {
		if s.fates[i].Due[0] < s.fates[i-1].Due[0] {
			swapped++
		}
	}
	// The difference of two jitters is triangular on ± 20 ms, and must pass 10 ms.
	near(t, "neighbours swapped", swapped/packets, 0.125, binomial(0.125, packets))
	if !send(uplink(t, "{delay: 50ms, jitter: 10ms, keep_order: true}"), packets, 32, 10*ms).inOrder() {
		t.Error("keep_order let a packet overtake")
	}
}

func TestReorderedPacketsSkipTheDelay(t *testing.T) {
	const packets = 100_000
	for spec, want := range map[string]float64{
		"netem delay 10ms reorder 25%":        0.25,
		"netem delay 10ms reorder 100% gap 5": 0.2,
		"netem delay 10ms reorder 25% gap 5":  1.0 / (4 + 4),
	} {
		mean := stat.Mean(send(uplink(t, spec), packets, 32, ms).delays(), nil)
		near(t, spec, 1-mean/10, want, binomial(want, packets))
	}
}

func TestDuplicatesAndCorruptionHaveTheirShares(t *testing.T) {
	const packets = 200_000
	s := send(uplink(t, "{duplicate: 3%, corrupt: 1%}"), packets, 32, tick)
	near(t, "duplicated", s.share(func(f netem.Fate) bool { return f.Copies == 2 }), 0.03, binomial(0.03, packets))
	near(t, "corrupted", s.share(func(f netem.Fate) bool { return f.Corrupt }), 0.01, binomial(0.01, packets))
}

func TestCorruptionFlipsOneBitAnywhere(t *testing.T) {
	everHit, queue := make([]byte, 4), netem.NewQueue[int](1)
	for _, fate := range send(uplink(t, "{corrupt: 50%}"), 2000, 4, tick).fates {
		queue.Put(fate, 0, nil) // which has no bit to flip
		queue.Pop(time.Hour)
		queue.Put(fate, 0, make([]byte, 4))
		packet, _ := queue.Pop(time.Hour)
		flipped := 0
		for i, b := range packet.Data {
			flipped += bits.OnesCount8(b)
			everHit[i] |= b
		}
		if flipped > 1 || fate.Corrupt != (flipped == 1) {
			t.Fatalf("%+v flipped %d bits", fate, flipped)
		}
	}
	if !bytes.Equal(everHit, []byte{255, 255, 255, 255}) {
		t.Errorf("only the bits %08b were ever hit", everHit)
	}
}

func TestMTUCountsHeaders(t *testing.T) {
	link := uplink(t, "{mtu: 1280}")
	if fits, over := link.Send(0, 1252), link.Send(0, 1253); fits.Copies != 1 || over.Drop != netem.TooBig {
		t.Errorf("got %+v and %+v", fits, over)
	}
}

func TestSlotsDeliverInBunches(t *testing.T) {
	s := send(uplink(t, "netem slot 10ms 20ms"), 100_000, 32, 100*time.Microsecond)
	var gaps []float64
	for i := 1; i < len(s.fates); i++ {
		if gap := s.fates[i].Due[0] - s.fates[i-1].Due[0]; gap != 0 {
			gaps = append(gaps, millis(gap))
		}
	}
	near(t, "least gap", slices.Min(gaps), 10.1, 0.1)
	near(t, "mean gap", stat.Mean(gaps, nil), 15, 0.5)
	near(t, "greatest gap", slices.Max(gaps), 20, 0.1)
}

func TestEachClientDrawsOnceFromARange(t *testing.T) {
	const clients = 4000
	n := parse(t, "{rtt: 20ms..120ms}")
	var rtts []float64
	for seed := range uint64(clients) {
		up, down := n.Links(seed)
		delays := append(send(&up, 3, 32, tick).delays(), send(&down, 3, 32, tick).delays()...)
		if slices.Min(delays) != slices.Max(delays) {
			t.Fatalf("client %d has the delays %v", seed, delays)
		}
		rtts = append(rtts, 2*delays[0])
	}
	slices.Sort(rtts)
	for _, p := range []float64{0.01, 0.25, 0.5, 0.75, 0.99} {
		near(t, fmt.Sprint("quantile ", p), rtts[int(p*clients)], 20+100*p, 100*binomial(p, clients))
	}
}

func TestTheSeedAloneDecidesTheWeather(t *testing.T) {
	fates := func(spec string, seed uint64) []netem.Fate {
		up, _ := parse(t, spec).Links(seed)
		return send(&up, 2000, 32, tick).fates
	}
	first := fates("bad", 7)
	if !slices.Equal(first, fates("bad", 7)) {
		t.Error("the same seed gave other fates")
	}
	if slices.Equal(first, fates("bad", 8)) || slices.Equal(first, fates("{base: bad, seed: 1}", 7)) {
		t.Error("another seed gave the same fates")
	}
	if !slices.EqualFunc(first, fates("{base: bad, duplicate: 50%, corrupt: 50%}", 7), func(a, b netem.Fate) bool { return a.Due[0] == b.Due[0] && a.Drop == b.Drop }) {
		t.Error("other settings shifted the draws of loss and jitter")
	}
}
