package report

import (
	"context"
	"encoding/csv"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial"
	"github.com/loadbot-project/loadbot/internal/trial/capacity"
	"github.com/loadbot-project/loadbot/internal/trial/compare"
	"github.com/loadbot-project/loadbot/internal/trial/fakerun"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
	"github.com/loadbot-project/loadbot/internal/trial/tune"
)

// sweepOf sweeps fake runs, in which a longer list of settings buys fewer corrections with more delay.
func sweepOf(t *testing.T, rule string, vary ...string) *finding.Sweep {
	t.Helper()
	axes, err := tune.ParseAxes(vary)
	if err != nil {
		t.Fatal(err)
	}
	prepare := func(t trial.Trial) (trial.Test, error) {
		n := len(strings.Join(t.Settings, ""))
		return fakerun.Test{Fake: fakerun.Run{Delay: float64(n + int(t.Seed)), Corrections: 1000 - n, Rules: []string{rule}}}, nil
	}
	plan, err := tune.NewPlan(t.Context(), &trial.Runner{Prepare: prepare}, tune.Request{
		Axes: axes, Seeds: finding.Seeds{First: 1, Count: 3},
		Figures: []string{"inputs_repeated.ratio", "input_queue_delay.p99", "input_queue_delay.max"},
	})
	if err != nil {
		t.Fatal(err)
	}
	s, err := plan.Run(t.Context(), func(int, int) {})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func comparisonOf(t *testing.T, name string) *Document {
	t.Helper()
	side := func(profile string, corrections, repeats int, delay float64) compare.Input {
		return compare.Input{Name: name, Result: fakerun.Pool(1, 3, func(i int) fakerun.Run {
			return fakerun.Run{Profile: profile, Corrections: corrections + i, Repeats: repeats * i * i, Delay: delay}
		})}
	}
	c, err := compare.Results(side("{}", 99, 0, 40), side(fmt.Sprintf(`{%q: %[1]q}`, name), 149, 30, 30), compare.Options{Tolerance: 0.1})
	if err != nil {
		t.Fatal(err)
	}
	return Comparison(c, false)
}

// capacityOf searches a machine on which more than 6 bots run as over does.
func capacityOf(t *testing.T, name string, over fakerun.Run) *Document {
	t.Helper()
	r, _ := capacity.Find(t.Context(), capacity.Request{
		Start: 3, Ceiling: 12, Repeat: true, Finished: func(int, finding.Attempt) {},
		Run: func(_ context.Context, bots int) (*result.Result, error) {
			run := over
			if bots <= 6 {
				run = fakerun.Run{}
			}
			run.Real, run.Rules = true, []string{finding.UsualRule}
			return run.Result(), nil
		},
	})
	r.Name = name
	return Capacity(r)
}

func TestDocumentsSayWhatMatters(t *testing.T) {
	for name, c := range map[string]struct {
		document *Document
		want     []string
	}{
		"a winner": {Sweep(sweepOf(t, "input_queue_delay.mean < 14ms", "a.b=1,22,33,4444,55555555555"), false), []string{
			"✓ PASS", "★ ◆ 4444 9.92 ± 0.00/s 10.0 ± 2.5 ms", "Recommended: a.b=4444", "held on 3 of 3 seeds",
			"passed again on fresh seeds 4 to 6", "beat the runner-up", "✗ ◆ 55555555555",
		}},
		"a lucky one": {Sweep(sweepOf(t, "input_queue_delay.mean < 12ms", "a.b=22,33,4444"), false), []string{
			"a.b=4444 ranked first but failed on fresh seeds", "cannot be told from a.b=33", "a.b=22 is the lowest tried",
		}},
		"a miss": {Sweep(sweepOf(t, "input_queue_delay.mean < 1ms", "a=333,1"), false), []string{
			"✗ FAIL", "The nearest miss: a=1", "5 ms on average; held on 0 of 3 seeds",
		}},
		"keys that end alike": {Sweep(sweepOf(t, "corrections.rate > 0", "net.up.loss=1..8", "net.down.loss=1..5"), false), []string{
			"up.loss down.loss", "10 more with --verbose", "nor from 34 others",
		}},
		"a regression": {comparisonOf(t, "x"), []string{
			"3 seeds, paired", "✗ corrections.rate rose by 50%, beyond the tolerance and the noise", "1/s 1.5/s +50% +50% to +50%",
			"≈ inputs_repeated.ratio rose by 0.5%, which may be noise", "input_queue_delay.mean fell by 25%, for the better", "x (none) x",
		}},
		"the server's limit": {capacityOf(t, "x", fakerun.Run{Overruns: 200}), []string{
			"x: 6 bots · limited by the thresholds", "with 7 bots, tick_overruns.ratio < 1% was broken: it is 2%", "✗ 7 ✗✗",
		}},
		"the tester's limit": {capacityOf(t, "x", fakerun.Run{Late: 500, Overruns: 200}), []string{"at least 6 bots · the tester gave out first ? with 7 bots, the tester may be"}},
		"no limit":           {capacityOf(t, "x", fakerun.Run{}), []string{"at least 12 bots", "--max-bots"}},
		"an unjudged search": {Capacity(&finding.Capacity{Name: "x", Verdict: result.Invalid, LimitedBy: finding.ByThresholds, Unjudged: "it has no beat"}), []string{
			"? INVALID capacity of x: not known ? the counts that passed prove nothing, since it has no beat",
		}},
		"a broken search": {capacityOf(t, "x", fakerun.Run{Fault: "it died"}), []string{"? INVALID", "at least 6 bots", "did not finish"}},
	} {
		text := c.document.Text(Theme{})
		for _, want := range c.want {
			if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
				t.Errorf("%s: no %q in\n%s", name, want, text)
			}
		}
	}
}

func TestDocumentsKeepUsersTextAsTextAndWithinTheColumns(t *testing.T) {
	odd := "=1+1;@x|<b>\x1b" + strings.Repeat("長", 70)
	sweep := sweepOf(t, "corrections.rate > 0", "+key="+odd+",-x", "@second.long_key_name=1,2", "third.longer_key_name=1", "fourth.longest_key_name=1")
	sweep.Name = odd
	for _, d := range []*Document{Sweep(sweep, true), comparisonOf(t, odd), capacityOf(t, odd, fakerun.Run{Fault: odd})} {
		for line := range strings.Lines(d.Text(Theme{})) {
			if width(line) > Columns || strings.Contains(line, "\x1b") {
				t.Errorf("%s prints %q", d.Command, line)
			}
		}
		if markdown := d.Markdown(); strings.Contains(markdown, "<b>") || strings.Contains(markdown, "x|") {
			t.Errorf("%s writes\n%s", d.Command, markdown)
		}
		var out strings.Builder
		if err := d.Files()[1].Write(&out); err != nil {
			t.Fatal(err)
		}
		records, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
		if err != nil || len(records) < 3 {
			t.Fatalf("%s has %d records, %v", d.Command, len(records), err)
		}
		for _, record := range records {
			for _, cell := range record {
				if strings.IndexAny(cell, "=+@") == 0 || strings.HasPrefix(cell, "-x") {
					t.Errorf("%s has the cell %q", d.Command, cell)
				}
			}
		}
	}
}

func TestEstimatesLineUpAndKeepSmallValues(t *testing.T) {
	estimates := []finding.Estimate{{Mean: 0.25, High: new(0.375), Runs: 2}, {Mean: 0.00031, High: new(0.0004), Runs: 2}, {Mean: 0.1, Runs: 1}, {}}
	for unit, want := range map[metric.Unit]string{
		result.Share:  "25.000 ± 12.500%|0.031 ±  0.009%|10.000%|no samples",
		metric.Metres: "0.25000 ± 0.12500 m|0.00031 ± 0.00009 m|0.10000 m|no samples",
	} {
		if got := strings.Join(estimateCells(estimates, unit), "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCounterTellsTheTimeLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pipe, screen strings.Builder
		plain := NewLive(&pipe, nil).Counter("runs")
		drawn := NewLive(&screen, &Terminal{Width: func() int { return Columns }}).Counter("runs")
		for done := 1; done <= 10; done++ {
			time.Sleep(time.Second)
			plain(done, 40)
			drawn(done, 40)
		}
		if want := "5 of 40 runs, 35s left\n10 of 40 runs, 30s left\n"; pipe.String() != want {
			t.Errorf("a pipe got %q, want %q", &pipe, want)
		}
		if want := " " + strings.Repeat("█", 10) + strings.Repeat("░", 30) + "  10 of 40 runs, 30s left"; !strings.Contains(screen.String(), want) {
			t.Errorf("a terminal got %q", &screen)
		}
	})
}
