package report

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/resultfile"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
)

func TestMarkdownAndJUnit(t *testing.T) {
	r := failing().Result(t)
	golden(t, "failing.md", rendered(t, r, "summary.md"))
	golden(t, "failing.xml", rendered(t, r, "junit.xml"))
}

func TestASavedResultRendersAsTheLiveOneDid(t *testing.T) {
	for _, run := range []resulttest.Run{failing(), fleet()} {
		live := run.Result(t)
		read, err := resultfile.Decode(strings.NewReader(rendered(t, live, result.FileName)), "saved")
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range namesOf(Files(live, "")) {
			if got := rendered(t, read[0], name); got != rendered(t, live, name) || got == "" {
				t.Errorf("%s differs", name)
			}
		}
		if options := (Options{Verbose: true}); Summary(read[0], options) != Summary(live, options) {
			t.Error("the summary differs")
		}
	}
}

func readJUnit(t *testing.T, r *result.Result) junitSuite {
	t.Helper()
	var document struct {
		Suite junitSuite `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(rendered(t, r, "junit.xml")), &document); err != nil {
		t.Fatal(err)
	}
	return document.Suite
}

func TestJUnitIsGreenOnlyForAPass(t *testing.T) {
	for want, change := range map[string]func(*resulttest.Run){
		"2 tests, 0 failures, 0 errors, 0 skipped": func(*resulttest.Run) {},
		"2 tests, 0 failures, 2 errors, 0 skipped": func(r *resulttest.Run) { r.Rules = []string{"rewind.max < 1s"} },
		"1 tests, 0 failures, 0 errors, 1 skipped": func(r *resulttest.Run) { r.Shard = result.Shard{Count: 2} },
		"2 tests, 0 failures, 1 errors, 0 skipped": func(r *resulttest.Run) {
			r.Edit = func(o *record.Outcome) { o.Run.Faults = []string{"the plugin died\x00"} }
		},
		"2 tests, 1 failures, 0 errors, 0 skipped": func(r *resulttest.Run) {
			r.Play = func(b resulttest.Bot) { resulttest.Typical(b); b.Count(metric.BotsDropped, 0, 1) }
		},
	} {
		run := resulttest.New()
		run.Bots, run.Rules = 1, []string{"rtt.max < 1s"}
		change(&run)
		s := readJUnit(t, run.Result(t))
		if got := fmt.Sprintf("%d tests, %d failures, %d errors, %d skipped", len(s.Cases), s.Failures, s.Errors, s.Skipped); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func readCSV(t *testing.T, text string) [][]string {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func TestTheTimelineTellsZeroFromNoSamples(t *testing.T) {
	run := resulttest.New()
	run.Bots, run.Duration, run.Phases = 1, 2500*time.Millisecond, []result.Span{{Name: "storm", From: time.Second, Until: 2 * time.Second}}
	run.Metrics.Standard = []metric.ID{metric.RTT, metric.Dilation, metric.InputsSent, metric.InputsLate}
	run.Play = func(b resulttest.Bot) {
		b.Connect(time.Second)
		b.Observe(metric.RTT, time.Second, 2)
		b.Observe(metric.RTT, time.Second, 1200.5)
		b.Observe(metric.Dilation, 2*time.Second, 5)
		b.Count(metric.InputsSent, time.Second, 60)
		b.Count(metric.InputsLate, time.Second, 20)
		b.Count(metric.InputsSent, 2*time.Second, 30)
	}
	want := "from,until,phases,bots,rtt.mean,rtt.p50,rtt.p90,rtt.p99,rtt.max,dilation.mean,dilation.max," +
		"inputs_sent.count,inputs_sent.rate,inputs_late.count,inputs_late.rate,inputs_late.ratio\n" +
		"0,1,,0,,,,,,,,0,,0,,\n" +
		"1,2,storm,1,601.25,2,1200.5,1200.5,1200.5,,,60,60,20,20,0.333333\n" +
		"2,2.5,,1,,,,,,5,5,30,60,0,0,0\n"
	if got := rendered(t, run.Result(t), "timeline.csv"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAnOddNameStaysText(t *testing.T) {
	const name = `</script><b>&"|=1+1`
	run := failing()
	run.Groups[1], run.Phases[0].Name, run.Phases[1].Name = name, "=1+1", name
	run.Rules = []string{"rtt{group=" + name + "}.max < 1ms"}
	r := run.Result(t)

	if got := strings.Count(Summary(r, Options{}), "\n  "+name+" "); got != 2 {
		t.Errorf("the terminal shows the name as it is in %d rows, want 2:\n%s", got, Summary(r, Options{}))
	}
	if got := readJUnit(t, r).Cases[0].Name; got != run.Rules[0] {
		t.Errorf("the XML holds the rule %q", got)
	}
	markdown := rendered(t, r, "summary.md")
	if strings.Contains(markdown, "<") || strings.Count(markdown, `&lt;/script&gt;&lt;b&gt;&amp;"\|=1+1`) != 3 {
		t.Errorf("the Markdown does not escape the name:\n%s", markdown)
	}
	var phases []string
	for _, record := range readCSV(t, rendered(t, r, "timeline.csv"))[1:] {
		phases = append(phases, record[2])
	}
	if got, want := slices.Compact(phases), []string{"", "'=1+1", name}; !slices.Equal(got, want) {
		t.Errorf("the CSV holds the phases %q, want %q", got, want)
	}
}

func TestNoCellBecomesAFormula(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", "+cmd": "'+cmd", "-2+3": "'-2+3", "@SUM(A1)": "'@SUM(A1)", " =1": "' =1", "\t=1": `\t=1`, "a;=1": "a;'=1",
		"-Inf": "'-Inf", "-1.5": "-1.5", "-12%": "-12%", "a=b": "a=b", "a\n=1": `a\n=1`,
	} {
		var out bytes.Buffer
		if err := (Table{Head: []string{cell}, Rows: [][]string{{cell}}}).CSV(&out); err != nil {
			t.Fatal(err)
		}
		if got := readCSV(t, out.String()); got[0][0] != want || got[1][0] != want {
			t.Errorf("%q was written as %q, want %q", cell, got, want)
		}
	}
}

func TestMarkdownTextHasNoMarkup(t *testing.T) {
	for text, want := range map[string]string{
		"input_queue_delay": "input_queue_delay", "_a_ *b*": `\_a\_ \*b\*`, "![x](y)": `!\[x\](y)`, "a\n# b": `a\\n\# b`,
		"`a` ~b~ $c$": "\\`a\\` \\~b\\~ \\$c\\$", "@team": "@&#8203;team", `a\|b`: `a\\\|b`,
	} {
		if got := markdownText(text); got != want {
			t.Errorf("%q became %s, want %s", text, got, want)
		}
	}
}

func TestADayLongRunsFilesStaySmall(t *testing.T) {
	run := failing()
	run.Duration = 24 * time.Hour
	r := run.Result(t)
	for _, name := range namesOf(Files(r, "")) {
		if size := len(rendered(t, r, name)); size > 5e6 {
			t.Errorf("%s has %d B", name, size)
		}
	}
	records := readCSV(t, rendered(t, r, "timeline.csv"))
	if end := records[len(records)-1][1]; len(records) > 181 || end != strconv.Itoa(24*3600) {
		t.Errorf("the timeline has %d rows and ends at %s", len(records), end)
	}
}

// brief cuts a run down to one with a short document.
func brief(run resulttest.Run) resulttest.Run {
	run.Duration, run.Bots, run.Phases = time.Second, 2, []result.Span{{Name: "all", Until: time.Second}}
	run.Rules, run.Warmup = []string{"rtt.max < 1ms"}, 0
	run.Metrics.Standard = []metric.ID{metric.RTT, metric.Corrections}
	return run
}

func renderAll(t *testing.T, results []*result.Result) {
	t.Helper()
	for _, r := range results {
		if summary := Summary(r, Options{Verbose: true}); strings.Contains(summary, "\x1b") {
			t.Errorf("the summary could steer a terminal: %q", summary)
		}
		for _, file := range Files(r, "") {
			if err := file.Write(io.Discard); err != nil {
				t.Errorf("%s: %v", file.Name, err)
			}
		}
	}
}

// Whatever is accepted as a result can be rendered.
func FuzzRender(f *testing.F) {
	for _, run := range []resulttest.Run{failing(), fleet()} {
		f.Add(strings.Join(strings.Fields(rendered(f, brief(run).Result(f), result.FileName)), " "))
	}
	f.Fuzz(func(t *testing.T, text string) {
		results, _ := resultfile.Decode(strings.NewReader(text), "fuzz")
		renderAll(t, results)
	})
}
