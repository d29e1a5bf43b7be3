package report

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/google/go-cmp/cmp"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
)

var update = flag.Bool("update", false, "write the files under testdata again")

// golden compares text with a file under testdata.
func golden(t *testing.T, name, text string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(strings.ReplaceAll(readFile(t, path), "\r\n", "\n"), text); diff != "" {
		t.Errorf("%s differs; if that is meant, run with -update:\n%s", path, diff)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// rendered returns the named file of a result's folder.
func rendered(tb testing.TB, r *result.Result, name string) string {
	tb.Helper()
	var out bytes.Buffer
	for _, file := range Files(r, "~/game/out/result.json") {
		if file.Name != name {
			continue
		}
		if err := file.Write(&out); err != nil {
			tb.Fatal(err)
		}
	}
	return out.String()
}

func colourful() Theme {
	return Theme{Paint: func(text string, _ Style) string {
		return ansi.Style{}.Bold().Styled(text)
	}}
}

// failing returns a run on the real clock that breaks a rule, with phases and a tick profile.
func failing() resulttest.Run {
	run := resulttest.New()
	run.Virtual, run.Warmup = false, time.Second
	run.Phases = []result.Span{{Name: "storm", From: 2 * time.Second, Until: 5 * time.Second}, {Name: "calm", From: 5 * time.Second, Until: 10 * time.Second}}
	run.Rules = []string{"corrections.rate < 0.5", "input_queue_delay{group=train}.p99 < 60ms"}
	run.Edit = func(o *record.Outcome) {
		o.Run.Transport = "vnet"
		o.Warnings = []string{"started 1.5s after --start-at, so its timeline is shifted by that much; choose a later time"}
		o.Ticks = result.MergeTicks(&result.TickProfile{
			Systems: []result.SystemShare{
				{Name: "inputs", Seconds: 1}, {Name: "movement", Seconds: 5}, {Name: "hitscan", Seconds: 2}, {Name: "rockets", Seconds: 0.4},
				{Name: "impacts", Seconds: 0.1}, {Name: "life", Seconds: 0.2}, {Name: "history", Seconds: 0.3}, {Name: "snapshots", Seconds: 11},
			},
			Slowest: []result.SlowTick{
				{At: 3.25, Match: 0, TookMs: 9.4, System: "snapshots", SystemMs: 9.1, WaitedMs: new(8.7), GC: true, Trace: "slow-1.trace"},
				{At: 7.5, Match: 1, TookMs: 2.1, System: "hitscan", SystemMs: 1.8, WaitedMs: new(0.0)},
			},
		})
	}
	return run
}

// fleet returns a ramp against three targets, of which one gives way, by a
// driver that does not predict and has metrics of its own.
func fleet() resulttest.Run {
	run := resulttest.New()
	run.Virtual, run.Bots, run.Duration, run.Groups = false, 30, 35*time.Second, []string{"default"}
	run.Targets = []string{"10.0.0.1:8303", "10.0.0.2:8303", "game-7.eu-west.example.com:8303"}
	run.Metrics = metric.Set{
		Standard: []metric.ID{metric.RTT, metric.SnapshotGap, metric.BotsStarted, metric.BotsJoined, metric.BotsFailed, metric.BotsDropped},
		Custom:   []metric.Definition{{Name: "time_left_when_an_input_came", Kind: metric.Distribution, Unit: "ms"}, {Name: "deaths", Kind: metric.Counter}},
	}
	run.Edit = func(o *record.Outcome) {
		o.Run.Driver, o.Run.Transport, o.Run.CommandParts.Args = "teeworlds", "udp", []string{"fleet.yaml"}
	}
	run.Play = func(b resulttest.Bot) {
		if b.Number == 29 {
			b.Count(metric.BotsStarted, 29*time.Second, 1)
			b.CountCause(metric.BotsFailed, 29*time.Second, "This server is full", 1)
			return
		}
		b.Join(time.Duration(b.Number) * time.Second)
		for s := b.Number; s < 35; s++ {
			at := time.Duration(s) * time.Second
			b.Observe(metric.RTT, at, 20)
			b.Observe(metric.SnapshotGap, at, float64(40+b.Number%3/2*30*max(s-18, 0)))
			b.Observe(metric.Custom(0), at, 12)
			b.Count(metric.Custom(1), at, s%7/6)
		}
	}
	return run
}
