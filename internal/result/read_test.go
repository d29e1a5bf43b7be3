package result_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/resultfile"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// small returns a run whose document is short and has every part.
func small() resulttest.Run {
	run := resulttest.Elaborate()
	run.Bots, run.Duration, run.Groups, run.Targets = 2, 2*second, []string{"Zürich"}, []string{"a:1"}
	run.Phases, run.Rules = []result.Span{{Name: "calm", Until: second}}, []string{"rtt.p99 < 1s"}
	run.Metrics = metric.Set{Standard: []metric.ID{metric.RTT, metric.Corrections, metric.Snapshots}}
	return run
}

func TestAResultIsReadBackWhole(t *testing.T) {
	r := resulttest.Elaborate().Result(t)
	resulttest.WantSame(t, resulttest.Saved(t, r), r)
}

func TestAResultIsReadHoweverItWasSaved(t *testing.T) {
	want := small().Result(t)
	line := string(resulttest.Encode(t, want))
	var tree map[string]json.RawMessage
	if err := json.Unmarshal([]byte(line), &tree); err != nil {
		t.Fatal(err)
	}
	tree["added_later"] = json.RawMessage(`{"x": 1}`)
	sorted, _ := json.Marshal(tree)
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(line), "", "\t")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(line)
	for name, text := range map[string]string{
		"with a byte-order mark and CRLF":        "\ufeff" + strings.ReplaceAll(indented.String(), "\n", "\r\n"),
		"in UTF-16":                              wide,
		"with keys sorted and added":             string(sorted),
		"in a log":                               "starting {\n{\"level\":\"info\"}\n[pod/a/b] 2026-03-01T12:00:00Z " + line + "\n\x1b[0mdone }\n",
		"in a log with a line that is not UTF-8": "caf\xe9\n" + line,
		"indented in a log":                      "warning: slow\n" + indented.String() + "\ndone\n",
	} {
		t.Run(name, func(t *testing.T) {
			got, err := decode([]byte(text))
			if err != nil || len(got) != 1 {
				t.Fatalf("got %d results: %v", len(got), err)
			}
			resulttest.WantSame(t, got[0], want)
		})
	}
}

func TestWhatIsNoSoundResultIsRefusedWithTheReason(t *testing.T) {
	sound := string(resulttest.Encode(t, small().Result(t)))
	with := func(pattern, replacement string) string {
		at := regexp.MustCompile(pattern).FindStringIndex(sound)
		return sound[:at[0]] + replacement + sound[at[1]:]
	}
	for text, want := range map[string]string{
		" \n":                                    "r.json is empty",
		"bots: 240\n":                            "r.json holds no loadbot result",
		"\x1f\x8b\x08\x00\x00":                   "not UTF-8 text",
		`{"metrics": {"http_reqs": {}}}`:         "not a loadbot result",
		`{"format": "png", "metrics": []}`:       "not a loadbot result",
		`[1, 2]`:                                 "not a loadbot result",
		`{"format": 1, "candidates": []}`:        "output of `loadbot tune`",
		`{"format": 1, "changes": []}`:           "output of `loadbot compare`",
		`{"format": 1, "steps": []}`:             "output of `loadbot capacity`",
		`{"error": "no answer", "exit_code": 1}`: "the command that wrote it failed: no answer",
		strings.Repeat("[", 1e5):                 "holds no loadbot result",

		sound[:len(sound)/2]: "the result is truncated",
		sound + "\nlog\n" + sound[:len(sound)/2] + "\nlog\n" + sound: "r.json:",
		with(`"format":1`, `"format":2`):                             "format 2, and this loadbot reads up to format 1: install a newer one",
		with(`"format":1`, `"format":1.0`):                           "its format is 1.0, where loadbot writes 1",
		with(`"verdict":"pass"`, `"verdict":"fine"`):                 `"fine" is not a verdict`,
		with(`"partial":false`, `"partial":"no"`):                    "partial cannot be a JSON string",
		with(`"clock":"virtual"`, `"clock":""`):                      "run.clock",
		with(`"elapsed":2`, `"elapsed":1e30`):                        "out of range",
		with(`"groups":\["Zürich"\]`, `"groups":["x"]`):              "different groups",
		with(`"phases":\{`, `"phases":{"x":null,`):                   `the phase "x"`,
		with(`"targets":\{`, `"targets":{"x":null,`):                 "has no figures",
		with(`"metrics":\{`, `"metrics":{"x":null,`):                 `the metric "x"`,
		with(`"timeline":\[\{"at":1`, `"timeline":[{"at":5`):         "out of order",
		with(`"hdr":"HISTF....`, `"hdr":"HISTF`):                     "a histogram is damaged",
		with(`"unit":"ms","count":`, `"unit":"ms","count":1`):        "but count is",
		with(`,"hdr":"[^"]*"`, ``):                                   "lacks its scale or its histogram",
		with(`"collision":\d+`, `"collision":9999`):                  "a cause has more than",
	} {
		_, err := decode([]byte(text))
		resulttest.WantError(t, err, want)
	}
}

func TestNoTruncationIsTakenForAResult(t *testing.T) {
	sound := resulttest.Encode(t, small().Result(t))
	for end := 1; end < len(sound); end += 1 + end/50 {
		_, err := decode(sound[:end])
		resulttest.WantError(t, err, "truncated")
	}
}

func TestAFileOverTheLimitIsRefusedUnread(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, result.FileName)
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, resultfile.MaxFileBytes+1); err != nil {
		t.Fatal(err)
	}
	wantRefusedWithin(t, 1<<20, func() error { _, err := resultfile.ReadAll(dir); return err })
}

// wantRefusedWithin wants read to name the limit, and to allocate at most so many bytes.
func wantRefusedWithin(t *testing.T, most uint64, read func() error) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := read()
	runtime.ReadMemStats(&after)
	resulttest.WantError(t, err, "larger than the limit of 256MiB")
	if taken := after.TotalAlloc - before.TotalAlloc; taken > most {
		t.Errorf("refusing it took %d B", taken)
	}
}

func TestALongLogIsReadAndLeavesNoFileBehind(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	sound := resulttest.Encode(t, small().Result(t))
	got, err := decode(slices.Concat(sound, bytes.Repeat([]byte("\nanother program's line"), 800_000), sound))
	if left, _ := os.ReadDir(temporary); err != nil || len(got) != 2 || len(left) > 0 {
		t.Errorf("got %d results, and left %v: %v", len(got), left, err)
	}
}

func FuzzResult(f *testing.F) {
	run := small()
	whole := run.Result(f)
	pool, err := result.Pool([]*result.Result{whole}, rule.Judge)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(resulttest.Encode(f, whole))
	f.Add(resulttest.Encode(f, pool))
	f.Add(resulttest.Encode(f, run.Shards(f, 1)[0]))
	shards := run.Shards(f, 2)
	f.Add(fmt.Appendf(nil, "a %s\nb\n%s", resulttest.Encode(f, shards[0]), resulttest.Encode(f, shards[1])))
	run.Metrics.Standard = append(run.Metrics.Standard, metric.RTT, metric.CorrectionDistance)
	run.Metrics.Custom, run.Rules = []metric.Definition{{Name: "heap", Kind: metric.Gauge}}, []string{"rtt{window=1s}.p99 < 1s"}
	run.Play = func(b bot) {
		b.Join(0)
		b.Observe(metric.RTT, 0, 40)
		b.Observe(metric.Custom(0), 0, -1)
		b.ObserveCause(metric.CorrectionDistance, 0, metric.CauseAbility, 1)
	}
	f.Add(resulttest.Encode(f, run.Shards(f, 1)[0]))
	f.Fuzz(func(t *testing.T, data []byte) {
		results, err := decode(data)
		if err != nil {
			return
		}
		for _, combine := range []func([]*result.Result, result.Judge) (*result.Result, error){result.Merge, result.Pool} {
			if combined, err := combine(results, rule.Judge); err == nil {
				resulttest.Encode(t, combined)
			}
		}
		for _, r := range results {
			once := resulttest.Saved(t, r)
			resulttest.WantSame(t, resulttest.Saved(t, once), once)
		}
	})
}

func TestALongResultIsPackedForALog(t *testing.T) {
	r := small().Result(t)
	r.Notes = append(r.Notes, strings.Repeat("long ", 1<<18))
	var log bytes.Buffer
	for _, prefix := range []string{"", "[pod/1] "} {
		log.WriteString(prefix)
		if err := r.WriteLine(&log, true); err != nil || log.Len() > 100_000 {
			t.Fatalf("the log has %d bytes (%v)", log.Len(), err)
		}
		got, err := decode(log.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		resulttest.WantSame(t, got[len(got)-1], r)
	}
	_, err := decode(slices.Delete(log.Bytes(), 100, 104))
	resulttest.WantError(t, err, "the packed result is damaged")
}
