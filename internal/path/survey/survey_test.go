// Millions of packets on one goroutine: the race detector would only slow them.
//go:build !race

package survey_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/internal/path/survey"
)

func measure(t *testing.T, spec string, interval, duration time.Duration) survey.Survey {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"cell.up": "1\n1\n1\n5000\n", "cell.down": strings.Repeat("100\n", 50) + "300\n", "rtt.csv": "rtt_ms\n20\n*\n*\n60\n100\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	n, err := networks.Parse(spec, networks.Scope{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	return survey.Measure(n, survey.Plan{Seed: 1, Size: 32, Interval: interval, Duration: duration, Columns: 4})
}

// figure follows a dotted path through the survey's JSON.
func figure(t *testing.T, s survey.Survey, path string) float64 {
	t.Helper()
	raw, err := json.Marshal(s)
	for key := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		err = json.Unmarshal(raw, &object)
		raw = object[key]
	}
	var value float64
	if err != nil || json.Unmarshal(raw, &value) != nil {
		t.Fatalf("there is no number at %s", path)
	}
	return value
}

func TestFiguresAreThoseOfTheModel(t *testing.T) {
	for spec, figures := range map[string]map[string]float64{
		"{delay: 50ms, up: {jitter: 10ms, loss: 20%, burst: 3}, down: {duplicate: 30%, corrupt: 40%, reorder: 25%}}": {
			"up.delay_ms.min": 40, "up.delay_ms.mean": 50, "up.delay_ms.p99": 59.8, "up.delay_ms.max": 60,
			"up.loss": 0.2, "up.loss_causes.loss": 0.2, "up.mean_burst": 3, "up.reorder": 0, "up.rate_bps": 0,
			"down.loss": 0, "down.duplicate": 0.3, "down.corrupt": 0.4, "down.reorder": 0.25 * 0.75, // the one before must not have skipped too
		},
		"netem delay 10ms reorder 100% gap 5": {"up.reorder": 0.2},
		"rtt.csv": {
			"recording.sent": 5, "recording.replies": 3, "recording.duplicates": 0, "recording.min_ms": 20, "recording.mean_ms": 60, "recording.max_ms": 100,
			"down.delay_ms.mean": 30, "down.loss": 0.4,
		},
		"{up: {rate: 5kbit}, down: {rate: 20Mbit, loss: 30%, mtu: 600}}": {"up.rate_bps": 5e3, "down.rate_bps": 20e6},
		"cell.up": {"up.rate_bps": 4 * 12_000 / 5, "down.rate_bps": 51 * 12_000 / 0.3, "up.trace.lines": 4},
	} {
		s := measure(t, spec, 25*time.Millisecond, 10*time.Second)
		for path, want := range figures {
			if got := figure(t, s, path); math.Abs(got-want) > want*0.05 {
				t.Errorf("%s: %s is %v, want %v", spec, path, got, want)
			}
		}
	}
}

func TestUsualDurationMeetsEveryEventAndWholeRecordings(t *testing.T) {
	for spec, want := range map[string]time.Duration{
		"{events: [{every: 1h, for: 1s, loss: 1%}]}": time.Minute,
		"{events: [{from: 5m, loss: 1%}]}":           6 * time.Minute,
		"{recording: rtt.csv, interval: 10s}":        100 * time.Second,
	} {
		if got := measure(t, spec, 10*time.Second, 0).Plan.Duration; got != want {
			t.Errorf("%s is measured for %v, want %v", spec, got, want)
		}
	}
}

func TestPlotShowsEventsWhereTheyAre(t *testing.T) {
	s := measure(t, "{delay: 10ms, down: {loss: 100%}, events: [{from: 1s, for: 1s, delay: 80ms}, {from: 3s, for: 500ms, loss: 100%}]}", 100*time.Millisecond, 4*time.Second)
	want := `Packets by delay, up to p99:
  up   |█  ▃| 10 ms to 80 ms
  down none arrived
One client over 4s:
  up delay   |▁█▁▁| to 80 ms
  up loss    |   █| to 50%
  down delay |    | to 0 ms
  down loss  |████| to 100%
`
	if got := s.Plot(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAStreamTurnsLossIntoDelay(t *testing.T) {
	measure := func(spec string, size int) survey.Link {
		n, err := networks.Parse(spec, networks.Scope{})
		if err != nil {
			t.Fatal(err)
		}
		return survey.MeasureStream(n, survey.Plan{Size: size, Interval: 20 * time.Millisecond, Duration: 4 * time.Second, Columns: 10}).Up
	}
	lossy := measure("{rtt: 80ms, loss: 2%}", 32)
	if s := lossy.Stream; lossy.Loss != 0 || lossy.Delay.P99 < 120*time.Millisecond || s.Datagram.P99 != 40*time.Millisecond ||
		s.Held < 0.08 || s.Held > 0.18 || math.Abs(s.PacketLoss-0.02) > 0.003 || s.Retransmitted < 0.018 {
		t.Errorf("a lossy link gave %+v, %+v, %+v", lossy, lossy.Delay, s)
	}
	if dead := measure("{loss: 100%}", 32); dead.Loss != 1 || dead.Delay != nil {
		t.Errorf("a dead link gave %+v", dead)
	}
	if slow := measure("{rate: 100kbit}", 4000); slow.Loss < 0.5 || slow.Delay.Max < 10*time.Second {
		t.Errorf("a link that is too slow gave %+v, %+v", slow, slow.Delay)
	}
}

func TestAStreamSaysThatItLeavesRebindsOut(t *testing.T) {
	for spec, want := range map[string]bool{"{events: [{from: 50ms, rebind: true}]}": true, "{events: [{from: 1s, rebind: true}]}": false} {
		n, err := networks.Parse(spec, networks.Scope{})
		if err != nil {
			t.Fatal(err)
		}
		text := survey.MeasureStream(n, survey.Plan{Size: 32, Interval: 20 * time.Millisecond, Duration: 100 * time.Millisecond}).Text()
		if strings.Contains(text, "resets every TCP connection") != want {
			t.Errorf("%s gave\n%s", spec, text)
		}
	}
}
