// Millions of packets on one goroutine: the race detector would only slow them.
//go:build !race

package netem_test

import (
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/netem"
)

// publicSamples returns the folder of other people's recordings, which are
// not part of the repository.
func publicSamples(t *testing.T) string {
	t.Helper()
	dir := filepath.Join("..", "..", "shared", "recordings")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("skipped: ../shared/recordings is not there, from the repository's root")
	}
	return dir
}

func TestPublicRecordingsGiveTheirFigures(t *testing.T) {
	dir := publicSamples(t)
	file, err := os.Open(filepath.Join(dir, "expected.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma, reader.LazyQuotes = '\t', true
	table, err := reader.ReadAll()
	if err != nil || len(table) < 2 {
		t.Fatalf("%d rows, %v", len(table), err)
	}
	for _, row := range table[1:] {
		want := map[string]float64{}
		for i, name := range table[0] {
			want[name], _ = strconv.ParseFloat(row[i], 64)
		}
		t.Run(row[0], func(t *testing.T) { checkRecording(t, filepath.Join(dir, row[0]), want) })
	}
}

func checkRecording(t *testing.T, path string, want map[string]float64) {
	t.Helper()
	n, err := networks.Parse(path, networks.Scope{})
	summaryOnly := want["probes_sent"] == 0 && want["summary_sent"] > 0
	if want["replies"] == 0 && want["lines"] == 0 && !summaryOnly {
		if err == nil || !strings.Contains(err.Error(), "no reply") {
			t.Fatalf("got %v, want a refusal for having no reply", err)
		}
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	r := n.Recording.Figures
	if summaryOnly {
		if warnings := strings.Join(n.Warnings(0), "\n"); r.Sent != int(want["summary_sent"]) || !strings.Contains(warnings, "only ping's summary") {
			t.Errorf("sent %d, with warnings %q", r.Sent, warnings)
		}
		return
	}
	trace := n.Recording.Capacity[1]
	if strings.HasSuffix(path, ".up") {
		trace = n.Recording.Capacity[0]
	}
	var rate float64
	if trace != nil {
		rate = trace.MeanBitRate() / 1e6
	}
	want["probes_sent"] = max(want["probes_sent"], want["summary_sent"])
	for name, got := range map[string]float64{
		"probes_sent": float64(r.Sent), "replies": float64(r.Replies), "duplicates": float64(r.Duplicates),
		"min_rtt_ms": millis(r.Min), "mean_rtt_ms": millis(r.Mean), "max_rtt_ms": millis(r.Max),
		"lines": float64(len(trace)), "duration_ms": millis(trace.Length()), "mean_mbit_s": rate,
	} {
		if math.Abs(got-want[name]) > 0.00051 {
			t.Errorf("%s is %v, want %v", name, got, want[name])
		}
	}
}

func TestPublicTCLinesAreUnderstood(t *testing.T) {
	const packets = 50_000
	// What each line means by tc-netem(8): the mean delay in ms, and shares of packets.
	meanings := []struct{ delay, loss, duplicate float64 }{
		{delay: 100}, {delay: 100}, {delay: 100}, {delay: 15}, {delay: 100}, {delay: 99}, {delay: 99},
		{loss: 0.01}, {loss: 0.1}, {loss: 0.0001}, {loss: 0.71 / 11}, {delay: 50, loss: 1.0 / 11, duplicate: 0.1 / 11}, {loss: 0.01},
		{loss: 0.25}, {delay: 99.7, loss: 0.01}, {duplicate: 0.03}, {loss: 0.001},
		{delay: 10 * 7.0 / 8}, {delay: 10 * 23.0 / 24}, {delay: 50.592}, {delay: 500.118}, {delay: 15},
		{delay: 50, loss: 0.005}, {delay: 70, loss: 0.02}, {loss: 0.65}, {delay: 75, loss: 0.003, duplicate: 0.01},
	}
	text, err := os.ReadFile(filepath.Join(publicSamples(t), "tc-netem.txt"))
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	if err != nil || len(lines) != len(meanings) {
		t.Fatalf("%d lines, %v", len(lines), err)
	}
	for i, want := range meanings {
		s := send(uplink(t, lines[i]), packets, 32, 25*ms)
		near(t, lines[i]+": delay", stat.Mean(s.delays(), nil), want.delay, want.delay/100)
		near(t, lines[i]+": loss", s.share(dropped), want.loss, binomial(want.loss, packets)*math.Sqrt(1+100*want.loss))
		near(t, lines[i]+": duplicates", s.share(func(f netem.Fate) bool { return f.Copies == 2 }), want.duplicate, binomial(want.duplicate, packets))
	}
}
