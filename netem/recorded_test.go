package netem_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/loadbot-project/loadbot/netem"
)

// recorded writes a table of round trips, and gives a mapping that replays it.
func recorded(tb testing.TB, rtts, settings string) string {
	tb.Helper()
	path := writeFile(tb, tb.TempDir(), "rtt.csv", "rtt_ms\n"+strings.ReplaceAll(rtts, " ", "\n"))
	return fmt.Sprintf("{recording: %q, %s}", path, settings)
}

func TestRecordingIsReplayedByTimeInALoop(t *testing.T) {
	up, down := parse(t, recorded(t, "20 60 timeout timeout 100", "interval: 200ms, offset: 200ms")).Links(1)
	for _, link := range []*netem.Link{&up, &down} {
		s := send(link, 200, 32, 10*ms)
		for i, fate := range s.fates {
			want := []time.Duration{30 * ms, -1, -1, 50 * ms, 10 * ms}[i/20%5]
			if want < 0 && fate.Drop != netem.Outage || want > 0 && fate.Due[0] != time.Duration(i)*s.interval+want {
				t.Fatalf("packet %d has the fate %+v, want a delay of %v", i, fate, want)
			}
		}
	}
}

func TestIsolatedTimeOutsComeBackAsTheSameRoundTripLoss(t *testing.T) {
	const packets = 100_000
	up, down := parse(t, recorded(t, "20 20 timeout 20", "")).Links(1)
	lost := 0.0
	for i := range time.Duration(packets) {
		if dropped(up.Send(i*ms, 32)) || dropped(down.Send(i*ms, 32)) {
			lost++
		}
	}
	near(t, "round trips lost", lost/packets, 0.25, binomial(0.25, packets))
}

func TestEachClientStartsAtItsOwnPointBothWays(t *testing.T) {
	const clients = 4000
	n, starts := parse(t, recorded(t, "2 4 6 8", "")), map[time.Duration]float64{}
	for seed := range uint64(clients) {
		up, down := n.Links(seed)
		delay := up.Send(0, 32).Due[0]
		starts[delay]++
		if down.Send(0, 32).Due[0] != delay {
			t.Fatalf("client %d is at another point each way", seed)
		}
	}
	for _, delay := range []time.Duration{ms, 2 * ms, 3 * ms, 4 * ms} {
		near(t, fmt.Sprint("share that starts at ", delay), starts[delay]/clients, 0.25, binomial(0.25, clients))
	}
}

func TestSettingsApplyOnTopOfARecording(t *testing.T) {
	n := parse(t, recorded(t, "20 60", "offset: 0s, rtt: 10ms"))
	up, _ := n.Links(1)
	if got := send(&up, 2, 32, time.Second).delays(); !slices.Equal(got, []float64{15, 35}) {
		t.Errorf("got %v", got)
	}
	refused(t, recorded(t, "20 60", "offset: 2s"), "only 2s long")
}

func TestRunShorterThanItsRecordingIsWarnedOf(t *testing.T) {
	n := parse(t, recorded(t, strings.Repeat("20 ", 100), "interval: 20ms"))
	mentions(t, n.Warnings(time.Second), "is 2s long and the run only 1s")
	if warnings := n.Warnings(2 * time.Second); len(warnings) > 0 {
		t.Errorf("a whole lap of close probes warns: %v", warnings)
	}
}

// roundTrips sends packets there and back, and returns in milliseconds how long those that came back took.
func roundTrips(t *testing.T, name string, packets int) (rtts []float64) {
	t.Helper()
	up, down := parse(t, filepath.Join("../internal/networks/testdata", name)).Links(1)
	for i := range time.Duration(packets) {
		if there := up.Send(i*tick, 32); !dropped(there) {
			if back := down.Send(there.Due[0], 32); !dropped(back) {
				rtts = append(rtts, millis(back.Due[0]-i*tick))
			}
		}
	}
	return rtts
}

func TestASummaryComesBackFromItsLink(t *testing.T) {
	const packets = 50_000
	rtts := roundTrips(t, "mtr-report.txt", packets)
	mean, deviation := stat.MeanStdDev(rtts, nil)
	near(t, "least", slices.Min(rtts), 80, 0.01)
	near(t, "mean", mean, 90, 4*9/math.Sqrt(packets))
	near(t, "deviation", deviation, 9, 0.2)
	near(t, "greatest", slices.Max(rtts), 135, 5)
	near(t, "loss", 1-float64(len(rtts))/packets, 0.03, binomial(0.03, packets))
	near(t, "a column's loss", 1-float64(len(roundTrips(t, "loss-column.csv", packets)))/packets, 0.1, binomial(0.1, packets))
}

func TestIRTTsSummaryKeepsEachWaysDelay(t *testing.T) {
	const text = "RTT 80ms 100ms 99ms 140ms 9ms\nsend delay 70ms 90ms 89ms 130ms 8ms\nreceive delay 8ms 10ms 10ms 14ms 1ms\npackets sent/received: 99/99 (0.00% loss)\n"
	up, down := parse(t, writeFile(t, t.TempDir(), "irtt.txt", text)).Links(1)
	for link, want := range map[*netem.Link][2]float64{&up: {90, 8}, &down: {10, 1}} {
		mean, deviation := stat.MeanStdDev(send(link, 20_000, 32, tick).delays(), nil)
		near(t, "mean", mean, want[0], want[1]/20)
		near(t, "deviation", deviation, want[1], want[1]/20)
	}
}

func TestIRTTKeepsEachWaysDelay(t *testing.T) {
	up, down := parse(t, "{recording: ../internal/networks/testdata/irtt-microseconds.txt}").Links(1)
	if there, back := up.Send(0, 32).Due[0], down.Send(0, 32).Due[0]; there != 450*time.Microsecond || back != 400*time.Microsecond {
		t.Errorf("the delay is %v up and %v down", there, back)
	}
}
