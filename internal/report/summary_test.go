package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
)

func TestSummaries(t *testing.T) {
	passing := resulttest.New()
	passing.Groups, passing.Rules = []string{"default"}, []string{"input_queue_delay.p99 < 100ms"}
	served := resulttest.New()
	served.Virtual, served.Duration, served.Bots = false, 0, 2
	served.Groups, served.Metrics.Standard = []string{"players"}, []metric.ID{metric.InputQueueDelay, metric.TickTime, metric.BotsJoined}
	served.Play = func(b resulttest.Bot) { b.Duration = time.Minute; resulttest.Typical(b) }
	served.Edit = func(o *record.Outcome) { o.Elapsed, o.Run.Command = time.Minute, "" }
	for name, run := range map[string]resulttest.Run{"passing": passing, "failing": failing(), "fleet": fleet(), "served": served} {
		golden(t, name+".txt", Summary(run.Result(t), Options{}))
	}
}

func TestColourChangesNothingElse(t *testing.T) {
	r := failing().Result(t)
	plain, coloured := Summary(r, Options{}), Summary(r, Options{Theme: colourful()})
	if strings.Contains(plain, "\x1b") || !strings.Contains(coloured, "\x1b[") {
		t.Fatal("colour does not follow the theme")
	}
	// The badge alone has a margin to colour.
	_, want, _ := strings.Cut(plain, "\n  ✗")
	if _, got, _ := strings.Cut(ansi.Strip(coloured), "\n  ✗"); got != want || want == "" {
		t.Errorf("without its colours, the summary is\n%s\nwant\n%s", got, want)
	}
}

func TestARemarkKeepsItsLines(t *testing.T) {
	r := fleet().Result(t)
	r.Notes = []string{"Its last lines:\n    usage: <port>\n    \x1b[2J"}
	if got := Summary(r, Options{}); !strings.Contains(got, "\n  · Its last lines:\n        usage: <port>\n        \\x1b[2J\n") {
		t.Errorf("the summary is\n%s", got)
	}
	if got := rendered(t, r, "summary.md"); !strings.Contains(got, "Its last lines:<br>    usage: &lt;port&gt;<br>") {
		t.Errorf("the Markdown is\n%s", got)
	}
}

func TestVerboseShowsEveryDistributionAndGroup(t *testing.T) {
	run := resulttest.New()
	run.Groups, run.Bots = nil, 20
	for i := range 20 {
		run.Groups = append(run.Groups, fmt.Sprintf("group-%02d", i))
	}
	r := run.Result(t)
	short, verbose := Summary(r, Options{}), Summary(r, Options{Verbose: true})
	for _, name := range append(r.Metrics.Names(), run.Groups...) {
		if !strings.Contains(verbose, "\n  "+name+" ") {
			t.Errorf("the verbose summary lacks %s", name)
		}
	}
	// Odd bots have the worse network.
	for i := 1; i < 20; i += 2 {
		if !strings.Contains(short, "\n  "+run.Groups[i]) {
			t.Errorf("the summary leaves out %s, one of the worst", run.Groups[i])
		}
	}
	if !strings.Contains(short, "and 8 more") {
		t.Errorf("the summary does not say that it leaves groups out:\n%s", short)
	}
}

func TestTheSummaryKeepsWithinItsColumnsWhateverTheNames(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		text := func(label string) string {
			return label + rapid.StringOfN(rapid.RuneFrom([]rune("aW .-界é\x1b\n\u202e")), 0, 120, -1).Draw(rt, label) + "z"
		}
		run := failing()
		run.Groups, run.Phases[0].Name, run.Targets = []string{text("g"), "b"}, text("p"), []string{text("t"), "a:1"}
		run.Rules = []string{fmt.Sprintf("rtt{group=%q}.max < 1us", run.Groups[0])}
		run.Metrics.Custom = []metric.Definition{{Name: strings.Repeat("long", 30), Kind: metric.Distribution, Unit: metric.Unit(text("u"))}}
		cause, warning := text("c"), text("w")
		run.Bots, run.Edit = 2, func(o *record.Outcome) {
			o.Warnings, o.Run.CommandParts, o.Run.Driver = []string{warning}, shell.Command{}, warning
		}
		run.Play = func(b resulttest.Bot) {
			b.Join(0)
			b.CountCause(metric.BotsDropped, 0, cause, 1)
			for _, id := range []metric.ID{metric.RTT, metric.InputQueueDelay, metric.Custom(0)} {
				b.Observe(id, 3*time.Second, 6e7/float64(1+b.Number))
			}
			for _, id := range []metric.ID{metric.Corrections, metric.PacketsUp, metric.InputsRepeated, metric.PlayerTicks} {
				b.CountCause(id, 3*time.Second, metric.CauseCollision, 1e6)
			}
		}
		for line := range strings.SplitSeq(Summary(run.Result(t), Options{}), "\n") {
			if width(line) > Columns || strings.ContainsAny(line, "\x1b\u202e") {
				rt.Fatalf("%d columns: %q", width(line), line)
			}
		}
	})
}

func TestTheNextCommand(t *testing.T) {
	type change = func(*result.Result)
	older := func(r *result.Result) { r.Run.CommandParts = shell.Command{} }
	targeted := func(r *result.Result) { r.Ticks = nil }
	for _, c := range []struct {
		want, savedAs string
		change        change
	}{
		{"loadbot explain storm --bots 12 --seed 4 --bot 7", "", func(*result.Result) {}},
		{"loadbot explain 'my dir/result.json' --bot 7", "'my dir/result.json'", func(*result.Result) {}},
		{"loadbot explain storm --bots 12 --seed 9 --bot 7", "", func(r *result.Result) {
			r.Run.SetCommand(r.Run.CommandParts.With("seeds", "20"))
			r.WorstBots[0].Seed = new(uint64(9))
		}},
		{"mytool explain --bot 7", "", func(r *result.Result) { r.Run.SetCommand(shell.Command{Program: "mytool"}) }},
		{"loadbot report RESULT...", "", func(r *result.Result) { r.Shard = &result.Part{Shard: result.Shard{Count: 3}} }},
		{"loadbot run storm --seed 4 --bots 8", "", func(r *result.Result) { r.Verdict, r.Run.CanCarry = result.Invalid, 8 }},
		{"loadbot run storm --bots 12 --seed 4 --cpuprofile cpu.pprof", "", func(r *result.Result) { r.Thresholds[1].Figure = "tick_time.p99" }},
		{"loadbot run storm --bots 12 --seed 4 --out results", "", targeted},
		{"loadbot capacity storm --bots 12 --seed 4", "", func(r *result.Result) { targeted(r); r.Verdict = result.Pass }},
		{"", "", older},
		{"loadbot explain old.json --bot 7", "old.json", older},
	} {
		run := failing()
		run.Bots = 2
		r := run.Result(t)
		r.Run.SetCommand(r.Run.CommandParts.With("bots", "12").With("seed", "4"))
		r.WorstBots[0].Bot = 7
		r.Thresholds[1].Pass = false
		c.change(r)
		if got := nextStep(r, c.savedAs).command; got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestACountThatTheWarmupCutShortIsExplained(t *testing.T) {
	for rule, want := range map[string]bool{"resyncs.count == 1": true, "resyncs.count == 0": false, "corrections.count == 1": false, "bots_joined.count == 2": false} {
		run := resulttest.Alone(func(b resulttest.Bot) { b.Count(metric.Resyncs, time.Second, 1) })
		run.Warmup, run.Rules = 3*time.Second, []string{rule}
		if got := Summary(run.Result(t), Options{}); strings.Contains(got, "leaves out what came in the warm-up") != want {
			t.Errorf("with %s, the summary is\n%s", rule, got)
		}
	}
}
