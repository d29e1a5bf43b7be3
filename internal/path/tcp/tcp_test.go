package tcp_test

import (
	"errors"
	"io"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/path/tcp"
	"github.com/loadbot-project/loadbot/netem"
)

// The kernel's figures are each the mean of two runs of 40 connections over a TUN device.
func TestTheModelAgreesWithWhatLinuxDid(t *testing.T) {
	small := [2]int{40, 160}
	for g, kernel := range map[game][2]feel{
		{40 * ms, "loss: 0.5%", [2]int{60, 20}, small}: {{1.65, 1.85}, {1.55, 1.45}},
		{80 * ms, "loss: 2%", [2]int{60, 20}, small}:   {{9.5, 15.4}, {6.75, 9.6}},
		{120 * ms, "loss: 1%", [2]int{30, 10}, small}:  {{6.2, 8.55}, {4.55, 3.95}},
		{200 * ms, "loss: 5%", [2]int{60, 20}, small}:  {{83.5, 54}, {41.5, 25}},
	} {
		agree(t, g, g.model(t, 60), kernel)
	}
}

func TestTheFirstWriteWaitsForTheHandshake(t *testing.T) {
	for spec, want := range map[string]time.Duration{
		"{rtt: 80ms}": 120 * ms,
		"{rtt: 80ms, events: [{from: 0s, for: 10ms, loss: 100%}]}":   1120 * ms,
		"{rtt: 80ms, events: [{from: 0s, for: 2s, loss: 100%}]}":     2120 * ms,
		"{rtt: 80ms, events: [{from: 0s, for: 3500ms, loss: 100%}]}": 4120 * ms,
		"{rtt: 80ms, events: [{from: 0s, for: 5500ms, loss: 100%}]}": 7120 * ms,
		"{rtt: 80ms, events: [{from: 0s, for: 7500ms, loss: 100%}]}": 11120 * ms,
	} {
		link, log := newLink(parse(t, spec), 1)
		c := link.Dial(0)
		c.Up.Write(0, []byte("hello"))
		link.Advance(want - 1)
		if c.Accepted() {
			t.Errorf("%s: accepted before %v", spec, want)
		}
		link.Advance(want)
		if !c.Accepted() || !slices.Equal(log.delays[tcp.Up], []time.Duration{want}) {
			t.Errorf("%s: the first write took %v, want %v", spec, log.delays[tcp.Up], want)
		}
	}
}

func retransmissions(l *log) (at []time.Duration) {
	for _, sent := range l.sent {
		if sent.Again {
			at = append(at, sent.At)
		}
	}
	return rounded(at)
}

func rounded(times []time.Duration) []time.Duration {
	for i := range times {
		times[i] = times[i].Round(ms)
	}
	return times
}

func TestAllBehindALostSegmentWaitForIt(t *testing.T) {
	link, log := newLink(parse(t, "{rtt: 100ms, events: [{from: 1s, for: 5ms, direction: up, loss: 100%}]}"), 1)
	c := link.Dial(0)
	for now := time.Second; now < 1200*ms; now += 20 * ms {
		c.Up.Write(now, []byte("input"))
	}
	link.Advance(time.Minute)
	// The second is acknowledged at 1,120 ms, and the first is given a quarter of a round trip to turn up.
	want := []time.Duration{175 * ms, 155 * ms, 135 * ms, 115 * ms, 95 * ms, 75 * ms, 55 * ms, 50 * ms, 50 * ms, 50 * ms}
	if got := rounded(log.delays[tcp.Up]); !slices.Equal(got, want) || len(retransmissions(log)) != 1 {
		t.Errorf("the writes took %v with retransmissions at %v, want %v with one", got, retransmissions(log), want)
	}
}

func TestTheTimerBacksOffAndGivesUp(t *testing.T) {
	link, log := newLink(parse(t, "{rtt: 100ms, events: [{from: 1s, for: 1h, loss: 100%}]}"), 1)
	c := link.Dial(0)
	c.Up.Write(time.Second, []byte("input"))
	link.Advance(10 * time.Second)
	// First comes the probe, and then the timer of 300 ms, which doubles.
	if got, want := retransmissions(log), []time.Duration{1300 * ms, 1600 * ms, 2200 * ms, 3400 * ms, 5800 * ms}; !slices.Equal(got, want) || c.TimedOut() {
		t.Errorf("retransmitted at %v, want %v", got, want)
	}
	link.Advance(20 * time.Minute)
	if !c.TimedOut() || link.Next() != math.MaxInt64 {
		t.Error("the connection still tries after 20 minutes")
	}
}

func TestALostAcknowledgementCostsARetransmissionAndNoDelay(t *testing.T) {
	link, log := newLink(parse(t, "{rtt: 100ms, events: [{from: 1s, for: 200ms, direction: down, loss: 100%}]}"), 1)
	c := link.Dial(0)
	c.Up.Write(time.Second, []byte("input"))
	link.Advance(time.Minute)
	if !slices.Equal(log.delays[tcp.Up], []time.Duration{50 * ms}) || len(retransmissions(log)) != 1 || discard(&c.Up) != len("input") {
		t.Errorf("the write took %v, with retransmissions at %v", log.delays[tcp.Up], retransmissions(log))
	}
}

func TestALargeStateTakesRoundTripsToOpenTheWindow(t *testing.T) {
	link, log := newLink(parse(t, "{rtt: 100ms}"), 1)
	c := link.Dial(0)
	c.Down.Write(time.Second, make([]byte, 60*1448)) // in rounds of 10, 20 and 30 segments
	link.Advance(time.Minute)
	if got := log.delays[tcp.Down][0]; got < 250*ms || got > 350*ms {
		t.Errorf("it took %v, want the third round", got)
	}
}

func TestConnectionsShareASlowLinkAndFillIt(t *testing.T) {
	for spec, want := range map[string]float64{
		"{rtt: 60ms, rate: 1Mbit}":            1e6 * 1448 / 1500,
		"{rtt: 60ms, rate: 1Mbit, mtu: 600B}": 1e6 * 548 / 600,
	} {
		link, _ := newLink(parse(t, spec), 1)
		conns, got, block := []*tcp.Conn{link.Dial(0), link.Dial(0)}, [2]float64{}, make([]byte, 16<<10)
		const seconds = 30
		for now := time.Duration(0); now < seconds*time.Second; now += 20 * ms {
			for i, c := range conns {
				c.Down.Write(now, block)
				got[i] += float64(discard(&c.Down)) * 8 / seconds
			}
		}
		if sum := got[0] + got[1]; sum > want || sum < 0.9*want || min(got[0], got[1]) < sum/5 {
			t.Errorf("%s: the connections carried %.0f bit/s, want shares of %.0f", spec, got, want)
		}
	}
}

func TestAReaderThatStopsHoldsBackTheWriter(t *testing.T) {
	link, _ := newLink(new(netem.Network), 1)
	c, taken := link.Dial(0), 0
	for now := range time.Duration(100) {
		taken += c.Up.Write(now*time.Second, make([]byte, 10_000))
	}
	if taken != tcp.BufferBytes {
		t.Errorf("the flow took %d bytes, want %d", taken, tcp.BufferBytes)
	}
	c.Up.Discard(1000)
	if c.Up.Room() != 1000 {
		t.Errorf("reading 1000 bytes made room for %d", c.Up.Room())
	}
}

func TestAResetCanFollowAHalfClose(t *testing.T) {
	link, _ := newLink(parse(t, "{rtt: 100ms}"), 1)
	c := link.Dial(0)
	c.Up.CloseWrite(time.Second)
	c.Up.Reset(2 * time.Second)
	if _, err := c.Up.Peek(); !errors.Is(err, io.EOF) {
		t.Errorf("before the reset arrives, the flow ends with %v", err)
	}
	link.Advance(2050 * ms)
	if _, err := c.Up.Peek(); !errors.Is(err, tcp.ErrReset) {
		t.Errorf("then it ends with %v", err)
	}
}

func TestASteadyGameAllocatesNothing(t *testing.T) {
	up, down := parse(t, "{rtt: 80ms, loss: 1%}").Links(1)
	c := tcp.NewLink(&up, &down, deaf{}).Dial(0)
	now, message := time.Duration(0), make([]byte, 100)
	if allocations := testing.AllocsPerRun(5000, func() {
		now += 16 * ms
		c.Up.Write(now, message)
		discard(&c.Up)
	}); allocations != 0 {
		t.Errorf("a message takes %v allocations", allocations)
	}
}

type deaf struct{}

func (deaf) Transmitted(tcp.Transmission)                               {}
func (deaf) Delivered(tcp.Direction, int, time.Duration, time.Duration) {}
