package report

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/report/plot"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
)

func TestAPageHasEveryPartAndKeepsNamesAsText(t *testing.T) {
	const name = `</script><b>&"|=1+1`
	run := failing()
	run.Groups[1], run.Phases[0].Name, run.Rules = name, name, []string{"rtt{group=" + name + "}.max < 1ms"}
	r := run.Result(t)
	r.Events = []result.Span{{Name: name, From: time.Second, Until: 2 * time.Second}}
	text := rendered(t, r, "report.html")
	if strings.Contains(text, "</script><b>") || strings.Count(text, "</script>") != 1 {
		t.Error("the name became markup")
	}
	for _, want := range []string{
		">" + name + "</td>", ">" + run.Rules[0] + "<", ">fail<", "Queue depth and target", "Repeated inputs", "Tick time", ">Bots<", ">p99.9<",
		"link events (" + name, ">Groups<", ">repeated_input<", ">Worst bots<", ">hitscan<", "slow-1.trace", "loadbot run storm", "seed: 1\nbots: 12",
	} {
		if !strings.Contains(html.UnescapeString(text), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestADayLongRunsPageIsSmallHoweverBusy(t *testing.T) {
	run := failing()
	run.Duration, run.Bots = 24*time.Hour, 50
	for i := range 48 {
		run.Groups = append(run.Groups, fmt.Sprint("group ", i))
	}
	r := run.Result(t)
	for at := time.Duration(0); at < run.Duration; at += 10 * time.Second {
		r.Events = append(r.Events, result.Span{Name: "loss 100%", From: at, Until: at + time.Second})
	}
	size := len(rendered(t, r, "report.html"))
	t.Logf("%d B", size)
	if size > 5e6 {
		t.Errorf("the page has %d B", size)
	}
}

// wants checks a page's text, with its cells and other elements divided by bars.
func wants(t *testing.T, page string, phrases ...string) {
	t.Helper()
	text := html.UnescapeString(regexp.MustCompile(`(\s*<[^>]*>\s*)+`).ReplaceAllString(page, "|"))
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("the page lacks %q", phrase)
		}
	}
}

// corrected returns a run in which the second group has more corrections, and for another cause.
func corrected(t *testing.T, rules ...string) *result.Result {
	t.Helper()
	run := resulttest.New()
	run.Bots, run.Rules = 2, rules
	run.Play = func(b resulttest.Bot) {
		b.Join(0)
		correct := func(cause string, times int, metres float64) {
			for range times {
				b.CountCause(metric.Corrections, time.Second, cause, 1)
				b.ObserveCause(metric.CorrectionDistance, time.Second, cause, metres)
			}
		}
		correct(metric.CauseRespawn, 2, 20)
		correct(metric.CauseRepeatedInput, 1+7*b.Number, 0.5)
		b.Count(metric.BytesUp, time.Second, 5000)
		b.CountCause(metric.PacketsDropped, time.Second, metric.CauseModel, 1)
	}
	return run.Result(t)
}

func TestCausesAreSplitByGroupAndDistancesByCause(t *testing.T) {
	r := corrected(t)
	wants(t, rendered(t, r, "report.html"),
		"|in all|repeated_input|respawn|train|repeated_input 80%|1/s|10|80%|20%|home|respawn 66.7%|",
		"|↳ repeated_input|m|0.5|0.5|0.5|0.5|0.5|↳ respawn|m|20|", "|correction_distance by cause, without respawns|m|repeated_input|0|0.2|0.4|0.6|",
		"|10,000 B · 500 B/s per bot|", "|by the simulated links (model)|100%|")
	if text := Summary(r, Options{}); !strings.Contains(text, "\n    respawn                   20       20       20       20       20 m\n") {
		t.Errorf("the summary is\n%s", text)
	}
}

func TestALimitIsDrawnOverItsOwnLine(t *testing.T) {
	const home, small = "correction_distance{group=home}", "correction_distance{cause=repeated_input}"
	got := map[string]string{}
	for _, c := range plot.Percentiles(corrected(t, home+".max < 1m", small+".p99 < 1m", "correction_distance.p50 < 2m", "correction_distance{window=2s}.max < 1m")) {
		for _, level := range c.Levels {
			got[c.Title] += fmt.Sprintf("%s, %s, over %d up to %s", level.Name, level.Colour, len(c.Series), c.Stops[len(c.Stops)-1].Readings[0].Value)
		}
	}
	if diff := cmp.Diff(map[string]string{
		"correction_distance": "✓ correction_distance.p50 < 2m, pass, over 3 up to 20 m",
		home:                  home + ".max < 1m, fail, over 1 up to 20 m",
		small:                 "✓ " + small + ".p99 < 1m, pass, over 1 up to 0.5 m",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestASweepsChartExplainsItsLabelsAndItsRedPoints(t *testing.T) {
	var page strings.Builder
	if err := Sweep(sweepOf(t, "input_queue_delay.mean < 12ms", "a.b=22,33,4444"), false).HTML(&page); err != nil {
		t.Fatal(err)
	}
	wants(t, page.String(), "labels give a.b|", "|passed, then failed on fresh seeds|pass|")
}

func TestWhatNoProgramReportedIsNowhereShownAsZero(t *testing.T) {
	run := resulttest.New()
	run.Metrics = metric.Set{Standard: []metric.ID{metric.BotsStarted, metric.BotsJoined, metric.Corrections}, Custom: []metric.Definition{{Name: "kills", Kind: metric.Counter}}}
	run.Play = func(b resulttest.Bot) { b.Join(0) }
	shown := func(unmeasured ...string) (text string) {
		run.Edit = func(o *record.Outcome) { o.Run.Unmeasured = unmeasured }
		r := run.Result(t)
		return Summary(r, Options{}) + rendered(t, r, "report.html")
	}
	const zero = "0/s"
	all, home, none := strings.Count(shown(), zero), strings.Count(shown("corrections{group=train}"), zero), strings.Count(shown("corrections", "kills"), zero)
	// The rate is then no headline, with a tile and two tables of both groups, and half of the page's ten worst bots lack it.
	if all-home != 1+2*2+5 || none != 0 {
		t.Errorf("%s stands %d times, %d if one group did not report it, and %d if nobody did", zero, all, home, none)
	}
}

func TestAPagesCommandsNameTheirFolder(t *testing.T) {
	r := corrected(t)
	wants(t, rendered(t, r, "report.html"), "|Run it in the folder where the run was started.|loadbot run storm|")
	r.Run.CommandParts.Folder = "~/game"
	wants(t, rendered(t, r, "report.html"), "|cd ~/game && loadbot run storm|", "|cd ~/game && loadbot explain ~/game/out/result.json --bot 1|")
}

func TestAPassWithoutRulesSaysSo(t *testing.T) {
	const words = "there were no rules"
	bare, ruled := corrected(t), corrected(t, "corrections.rate < 5")
	wants(t, rendered(t, bare, "report.html"), "|pass · no rules|", words)
	for _, text := range []string{Summary(bare, Options{}), rendered(t, bare, "summary.md")} {
		wants(t, text, words)
	}
	if strings.Contains(rendered(t, ruled, "report.html"), "no rules") {
		t.Error("a run with a rule says that it had none")
	}
}

func TestABotWithNoSamplesHasNoGreatest(t *testing.T) {
	run := resulttest.New()
	run.Bots = 3
	run.Play = func(b resulttest.Bot) {
		b.Join(0)
		if b.Number > 0 {
			b.Observe(metric.RTT, time.Second, float64(40*(b.Number-1)))
		}
	}
	table, got := botTable(run.Result(t)), map[string]string{}
	for _, row := range table.Rows {
		got[row[0]] = row[len(row)-1]
	}
	if diff := cmp.Diff(map[string]string{"bot 0": "", "bot 1": "0 ms", "bot 2": "40 ms"}, got); diff != "" {
		t.Errorf("under %s:\n%s", table.Head[len(table.Head)-1], diff)
	}
}

func TestOneTickReadsTheSameEverywhere(t *testing.T) {
	const took = 1.0254
	run := resulttest.Alone(func(b resulttest.Bot) { b.Observe(metric.TickTime, time.Second, took) })
	run.Virtual = false
	run.Edit = func(o *record.Outcome) {
		o.Ticks = &result.TickProfile{Slowest: []result.SlowTick{{At: 1, TookMs: took}}}
	}
	page := rendered(t, run.Result(t), "report.html")
	wants(t, page, "|max 1.02 ms|", "|at 1s|0|1.02 ms|", "|1.02 ms at 1s")
}
