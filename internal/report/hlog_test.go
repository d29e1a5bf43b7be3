package report

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/result"
)

func TestJavaFindsTheSamePercentilesInTheLog(t *testing.T) {
	// Running a source file takes the compiler.
	testenv.Program(t, "javac")
	java, jar := testenv.Program(t, "java"), cmp.Or(os.Getenv("HDRHISTOGRAM_JAR"), "/usr/share/java/hdrhistogram.jar")
	if _, err := os.Stat(jar); err != nil {
		testenv.Missing(t, "Debian's libhdrhistogram-java, or HDRHISTOGRAM_JAR")
	}
	r, dir := failing().Result(t), t.TempDir()
	if err := Save(dir, Files(r, "")...); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), java, "-XX:TieredStopAtLevel=1", "-cp", jar, "testdata/ReadLog.java", filepath.Join(dir, "histograms.hlog"))
	command.Stderr = t.Output()
	out, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	expect := func(prefix string, from, until result.Seconds, metrics result.Metrics) {
		for _, name := range metrics.Names() {
			if metrics[name].Histogram() == nil {
				continue
			}
			if len(lines) == 0 {
				t.Fatalf("Java found no %s%s until %s", prefix, name, until)
			}
			stamp := func(at result.Seconds) int64 { return r.Run.Started.Add(time.Duration(at)).UnixMilli() }
			head := fmt.Sprintf("%s%s %d %d %d ", prefix, name, stamp(from), stamp(until), metrics[name].Count)
			values, ok := strings.CutPrefix(lines[0], head)
			if !ok {
				t.Fatalf("Java found %q, want it to begin %q", lines[0], head)
			}
			wantPercentiles(t, metrics[name], strings.Fields(values))
			lines = lines[1:]
		}
	}
	for i, point := range r.Timeline {
		expect("", r.PointStart(i), point.At, point.Metrics)
	}
	expect("total.", r.Run.Warmup, r.Run.Elapsed, r.Metrics)
	if len(lines) > 0 {
		t.Errorf("Java also found %q", lines)
	}
}

// wantPercentiles wants the very same values, but that Java gives the top of
// the last bucket where loadbot knows the exact maximum.
func wantPercentiles(t *testing.T, m *result.Metric, found []string) {
	t.Helper()
	most, _ := m.Stat(result.Max)
	for i, stat := range []result.Stat{result.P50, result.P90, result.P95, result.P99, result.P999, result.Max} {
		value, _ := m.Stat(stat)
		want := int64(math.Round(value * m.Scale()))
		if value == most {
			want = m.Histogram().Max()
		}
		if found[i] != fmt.Sprint(want) {
			t.Errorf("Java finds %s.%s to be %s, want %d", m.Name, stat, found[i], want)
		}
	}
}
