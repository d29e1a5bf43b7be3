package result_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// collapse is ten minutes in which, from 585 s to 595 s, every input is
// repeated, round trips are slow and no snapshot comes.
func collapse(rules ...string) resulttest.Run {
	run := resulttest.New()
	run.Bots, run.Duration, run.Warmup, run.Rules = 4, 600*second, 2*second, rules
	run.Phases = []result.Span{{Name: "early", Until: 100 * second}}
	run.Play = func(b bot) {
		b.Join(0)
		for at := time.Duration(0); at < b.Duration; at += second {
			b.Count(metric.PlayerTicks, at, 60)
			if at >= 585*second && at < 595*second {
				b.Count(metric.InputsRepeated, at, 60)
				b.Observe(metric.RTT, at, 0.9)
			} else {
				b.Count(metric.Snapshots, at, 20)
				b.Observe(metric.RTT, at, 0.04)
			}
		}
	}
	return run
}

func TestAWindowFindsAShortCollapseAcrossTwoSpans(t *testing.T) {
	run := collapse("inputs_repeated.ratio < 10%", "inputs_repeated{window=10s}.ratio < 60%", "rtt{window:10000ms,group=train}.min < 0.5ms",
		"snapshots{window=10s}.rate > 5", "snapshots{window=10s}.rate < 21", "rtt{window=5s,phase=early}.p99 < 1ms")
	var got []string
	for _, threshold := range sharded(t, run).Thresholds {
		got = append(got, fmt.Sprint(threshold.Pass, " ", threshold.Measured()))
	}
	want := []string{
		"true 1.67%", "false 100% from 9m45s to 9m55s", "false 0.9 ms from 9m45s to 9m55s",
		"false 0/s from 9m45s to 9m55s", "true 20/s from 2s to 12s", "true 0.04 ms from 0s to 5s",
	}
	if !slices.Equal(got, want) {
		t.Errorf(" got %q\nwant %q", got, want)
	}
}

// A phase over the same span is recorded by other code, and must agree.
func TestTheWorstWindowIsTheWorstOfAllSpansAsPhases(t *testing.T) {
	figures := []string{
		"corrections{cause=collision,%s}.rate", "inputs_late{%s}.ratio", "rtt{group=home,%s}.mean", "input_queue_depth{%s}.p90",
		"bots_dropped{%s}.ratio", "bots_failed{%s}.ratio", "heap{%s}.growth", "correction_distance{cause=ability,%s}.mean",
	}
	run := resulttest.New()
	run.Metrics.Custom = []metric.Definition{{Name: "heap", Kind: metric.Gauge}}
	run.Play = func(b bot) {
		resulttest.Typical(b)
		left := second + time.Duration(b.IntN(8000))*ms
		b.Disconnect(left)
		b.Count(metric.BotsDropped, left, b.IntN(2))
		b.Count(metric.BotsFailed, 100*ms, b.IntN(2))
		b.ObserveCause(metric.CorrectionDistance, left, metric.CauseAbility, float64(b.IntN(100)))
		b.Observe(metric.Custom(0), left, float64(b.IntN(100)))
	}
	windowed := run
	for _, figure := range figures {
		windowed.Rules = append(windowed.Rules, fmt.Sprintf(figure, "window=5s")+" <= 0")
	}
	for from := time.Duration(0); from <= 5*second; from += 500 * ms {
		run.Phases = append(run.Phases, result.Span{Name: from.String(), From: from, Until: from + 5*second})
	}
	r, phased := sharded(t, windowed), run.Result(t)
	for _, figure := range figures {
		worst := math.Inf(-1)
		for _, phase := range run.Phases {
			if value, err := rule.Value(phased, fmt.Sprintf(figure, "phase="+phase.Name)); err == nil {
				worst = max(worst, value)
			}
		}
		resulttest.WantFigures(t, r, map[string]float64{fmt.Sprintf(figure, "window=5s"): worst})
	}
}

func TestAPoolKeepsEachSeedsWorstWindow(t *testing.T) {
	run := resulttest.New()
	run.Rules = []string{"rtt{window=1s}.max < 1ms"}
	var runs []*result.Result
	for seed, worst := range []float64{3, 7, 5} {
		run.Seed, run.Play = uint64(seed), func(b bot) { b.Join(0); b.Observe(metric.RTT, 0, worst) }
		runs = append(runs, run.Result(t))
	}
	pool, err := result.Pool(runs, rule.Judge)
	if err != nil {
		t.Fatal(err)
	}
	pool = resulttest.Saved(t, pool)
	f, _ := rule.For(pool).ParseFigure("rtt{window=1s}.max")
	if got := fmt.Sprint(pool.BySeed(f), " ", pool.Thresholds[0].Measured()); got != "[3 7 5] 7 ms from 0s to 1s of seed 1" {
		t.Error(got)
	}
	_, err = rule.Value(pool, "rtt{window=2s}.max")
	resulttest.WantError(t, err, "add a threshold on rtt{window=2s}.max")
}

func TestFaultyWindowsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"rtt{window=10}.max < 1s":             "has no unit",
		"rtt{window=0}.max < 1s":              "make it 60ms or more",
		"rtt{window=2m,phase=early}.max < 1s": "longer than the 1m40s",
		"rtt{window=1s}.max != 1s":            "highest or its lowest",
		"correction_rate{window=1s}.max < 1":  "corrections{window=1s}.rate",
	} {
		_, err := collapse().Layout(t).ParseRule(text)
		resulttest.WantError(t, err, want)
	}
}

func TestARuleIsDoomedOnlyOnceItCanNoLongerHold(t *testing.T) {
	const never = 0
	for text, want := range map[string]time.Duration{
		"inputs_repeated.count == 0":              6 * second,
		"rtt.max < 100ms":                         6 * second,
		"rtt.min > 100ms":                         second,
		"inputs_repeated{window=4s}.ratio < 50%":  9 * second,
		"inputs_repeated{phase=storm}.ratio < 1%": 10 * second,
		"inputs_repeated.ratio < 1%":              never,
		"rtt.p99 < 100ms":                         never,
		"player_ticks.count > 1000":               never,
		"rtt{group=train}.max < 100ms":            never,
		"snapshots.count == 0":                    16 * second, // for the bot that is dropped
	} {
		run := resulttest.New()
		run.Duration, run.AbortOnFail, run.Phases = 20*second, true, []result.Span{{Name: "storm", From: 4 * second, Until: 8 * second}}
		run.Thresholds = []record.Threshold{{Rule: text}}
		layout := run.Layout(t)
		c := layout.NewCollector()
		b, doomed := bot{Recorder: c.Bot(0, 0, -1)}, time.Duration(never)
		b.Join(0)
		var by rule.Rule
		for at := time.Duration(0); doomed == never && at < run.Duration; at += second {
			b.Count(metric.PlayerTicks, at, 1)
			b.Observe(metric.RTT, at, 40)
			if at >= 5*second && at < 8*second {
				b.Count(metric.InputsRepeated, at, 1)
				b.Observe(metric.RTT, at, 400)
			}
			if at == 15*second && want != never {
				b.Count(metric.BotsDropped, at, 1)
			}
			c.Publish(at + second)
			var ok bool
			if by, ok = layout.Doomed(at + second); ok {
				doomed = at + second
			}
		}
		if doomed != want {
			t.Errorf("%s is doomed at %v, want %v", text, doomed, want)
		}
		if want != never {
			r := layout.Result(record.Outcome{Partial: true, Elapsed: doomed, Run: result.RunInfo{AbortedBy: by.Text}}, c)
			if r.Verdict != result.Fail {
				t.Errorf("%s: the verdict is %s: %v", text, r.Verdict, r.Reasons)
			}
		}
	}
}
