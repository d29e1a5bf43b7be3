package netem_test

import (
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/netem"
)

// publicSamples returns the folder of other people's recordings, which are
// not part of the repository.
func publicSamples(t *testing.T) string {
	t.Helper()
	dir := filepath.Join("..", "..", "shared", "recordings")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("the public recordings are not beside the repository")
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
	n, err := netem.Parse(path, netem.Scope{})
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
	r, _ := n.Recording()
	if summaryOnly {
		if warnings := strings.Join(n.Warnings(0), "\n"); r.Sent != int(want["summary_sent"]) || !strings.Contains(warnings, "only ping's summary") {
			t.Errorf("sent %d, with warnings %q", r.Sent, warnings)
		}
		return
	}
	trace := r.Down
	if strings.HasSuffix(path, ".up") {
		trace = r.Up
	}
	ms := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	want["probes_sent"] = max(want["probes_sent"], want["summary_sent"])
	for name, got := range map[string]float64{
		"probes_sent": float64(r.Sent), "replies": float64(r.Replies), "duplicates": float64(r.Duplicates),
		"min_rtt_ms": ms(r.Min), "mean_rtt_ms": ms(r.Mean), "max_rtt_ms": ms(r.Max),
		"lines": float64(trace.Lines), "duration_ms": ms(trace.Length), "mean_mbit_s": trace.BitRate / 1e6,
	} {
		if math.Abs(got-want[name]) > 0.00051 {
			t.Errorf("%s is %v, want %v", name, got, want[name])
		}
	}
}

func TestPublicTCLinesAreUnderstood(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(publicSamples(t), "tc-netem.txt"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		n, err := netem.Parse(line, netem.Scope{})
		if err != nil || len(n.Settings()) == 0 {
			t.Fatalf("%s gave %v, %v", line, n, err)
		}
		t.Log(strings.TrimSpace(line), "is", n)
	}
}
