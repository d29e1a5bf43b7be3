package netem_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/loadbot-project/loadbot/netem"
)

// These tests hold tc lines to models of net/sched/sch_netem.c.

const linuxPackets = 20_000

// linuxSlots gives the delays in ms of a steady stream. The kernel looks at its queue
// when a packet comes or leaves, and when its watchdog fires.
func linuxSlots(interval, delay, least, most time.Duration) (delays []float64) {
	const never = time.Duration(1<<63 - 1)
	random := rand.New(rand.NewPCG(1, 2))
	var queue []time.Duration // when each is ready
	slot, watchdog := time.Duration(-1), never
	for next := time.Duration(0); len(delays) < linuxPackets; {
		now := min(next, watchdog)
		if now == next {
			queue, next = append(queue, now+delay), next+interval
		}
		for watchdog = never; len(queue) > 0; queue = queue[1:] {
			if slot < queue[0] {
				slot = now + least + time.Duration(random.Float64()*float64(most-least))
			}
			if max(queue[0], slot) > now {
				watchdog = max(queue[0], slot)
				break
			}
			delays = append(delays, millis(now-queue[0]+delay))
		}
	}
	return delays
}

func TestSlotsRunDuringTheDelayAsOnLinux(t *testing.T) {
	for _, c := range []struct{ interval, delay, least, most time.Duration }{
		{tick, 40 * ms, 30 * ms, 30 * ms},
		{tick, 40 * ms, 10 * ms, 10 * ms},
		{tick, 40 * ms, 2 * ms, 2 * ms},
		{tick, 100 * ms, 5 * ms, 25 * ms},
		{50 * ms, 10 * ms, 30 * ms, 30 * ms},
		{ms, 40 * ms, 10 * ms, 20 * ms},
		{time.Second, 40 * ms, 30 * ms, 30 * ms},
	} {
		line := fmt.Sprintf("netem delay %v slot %v %v", c.delay, c.least, c.most)
		got := send(uplink(t, line), linuxPackets, 32, c.interval).delays()
		near(t, fmt.Sprint(line, " every ", c.interval), stat.Mean(got, nil), stat.Mean(linuxSlots(c.interval, c.delay, c.least, c.most), nil), 0.2)
	}
	near(t, "our own slot", stat.Mean(send(uplink(t, "{delay: 40ms, slot: 30ms}"), 1000, 32, tick).delays(), nil), 61.7, 0.1)
}

func overtaking(due []time.Duration) float64 {
	var latest time.Duration
	n := 0
	for _, at := range due {
		if at < latest {
			n++
		}
		latest = max(latest, at)
	}
	return float64(n) / float64(len(due))
}

func TestTheCorrelationOfDelayDoesAsLittleAsOnLinux(t *testing.T) {
	random, last := rand.New(rand.NewPCG(1, 2)), 0.0
	var linux, ours []time.Duration
	for i, fate := range send(uplink(t, "netem delay 50ms 30ms 90%"), linuxPackets, 32, tick).fates {
		last = 0.1*float64(random.Uint32()) + 0.9*last
		linux, ours = append(linux, time.Duration(i)*tick+20*ms+time.Duration(last)%(60*ms)), append(ours, fate.Due[0])
	}
	near(t, "reordered", overtaking(ours), overtaking(linux), 0.02)
}

func TestWhatTCCorruptsIsLost(t *testing.T) {
	s := send(uplink(t, "netem corrupt 20% loss 10%"), linuxPackets, 32, tick)
	near(t, "loss", s.share(dropped), 0.28, binomial(0.28, linuxPackets))
	if slices.ContainsFunc(s.fates, func(f netem.Fate) bool { return f.Corrupt }) {
		t.Error("a damaged packet was delivered")
	}
}

func TestTCsRatesCountEthernet(t *testing.T) {
	const frame = 100 - 28 - 14
	if got := send(uplink(t, "netem rate 80kbit"), 2, frame, 0).delays(); !slices.Equal(got, []float64{10, 20}) {
		t.Errorf("netem's delays are %v", got)
	}
	// The bucket lets two frames through at once, and then the rate holds.
	if got := send(uplink(t, "tc qdisc add dev lo root tbf rate 80kbit burst 200 limit 200"), 9, frame, 0).delays(); !slices.Equal(got, []float64{0, 0, 10, 20}) {
		t.Errorf("tbf's delays are %v", got)
	}
}
