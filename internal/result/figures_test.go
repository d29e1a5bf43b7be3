package result_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/resultfile"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// sharded returns the run's result, having checked that its shards merge to the same.
func sharded(t *testing.T, run resulttest.Run) *result.Result {
	t.Helper()
	run.Workers = 2
	whole, shards := run.Result(t), run.Shards(t, 3)
	for i := range shards {
		shards[i] = resulttest.Saved(t, shards[i])
		if err := validate(t, resulttest.Encode(t, shards[i])); err != nil {
			t.Error(err)
		}
	}
	r := merged(t, shards)
	r.Cost = whole.Cost
	resulttest.WantSame(t, r, whole)
	return resulttest.Saved(t, whole)
}

func TestACauseThatARuleNamesIsNeverFolded(t *testing.T) {
	run := resulttest.New()
	run.Metrics.OwnCauses = []metric.ID{metric.Corrections}
	run.Bots, run.Rules = 3, []string{"corrections{cause=ragdoll}.count == 0", "correction_distance{cause=ragdoll}.max < 1m"}
	run.Play = func(b bot) {
		b.Join(0)
		for _, cause := range append(strings.Fields(strings.Trim(fmt.Sprint(b.Perm(70)), "[]")), "ragdoll", "zipline") {
			b.CountCause(metric.Corrections, second, cause, 1)
			b.ObserveCause(metric.CorrectionDistance, second, cause, 2)
		}
	}
	r := sharded(t, run)
	resulttest.WantFigures(t, r, map[string]float64{
		"corrections{cause=ragdoll}.count": 3, "correction_distance{cause=ragdoll}.max": 2, "corrections{cause=other}.count": 3 * 7,
		"corrections{cause=zipline}.count": math.NaN(), "correction_distance{cause=zipline}.count": math.NaN(), "corrections{cause=1a}.count": 0,
	})
	if r.Verdict != result.Fail || len(r.Reasons) != 2 {
		t.Errorf("the verdict is %s: %v", r.Verdict, r.Reasons)
	}
}

func TestADistributionIsSplitByItsLabel(t *testing.T) {
	run := resulttest.Elaborate()
	run.Metrics.Custom = []metric.Definition{{Name: "wait", Kind: metric.Distribution, Label: "step", Causes: []string{"login", "match", "shop"}}}
	play := func(split bool) func(bot) {
		return func(b bot) {
			b.Join(0)
			for at, step := range map[time.Duration]string{3 * second: "login", 6 * second: "match"} {
				if !split {
					step = ""
				}
				b.ObserveCause(metric.Custom(0), at, step, at.Seconds()+float64(b.Number%2))
			}
		}
	}
	run.Play = play(true)
	r := sharded(t, run)
	resulttest.WantFigures(t, r, map[string]float64{
		"wait.count": 26, "wait{step=login}.max": 4, "wait{step=match,group=home}.max": 6, "wait{step=login,phase=calm}.count": 0,
		"wait{step=shop}.max": math.NaN(), "wait{step=match,target=10.0.0.1:7777}.count": 7,
	})
	_, err := rule.Value(r, "wait{cause=login}.max")
	resulttest.WantError(t, err, `unknown selector "cause"`)
	_, err = rule.Value(r, "wait{step=logon}.max")
	resulttest.WantError(t, err, `did you mean "login"`)

	run.Play = play(false)
	unsplit := run.Result(t)
	resulttest.WantFigures(t, unsplit, map[string]float64{"wait{step=login}.count": math.NaN()})
	if unsplit.Digest == r.Digest {
		t.Error("the digest leaves out a distribution's parts, which rules may judge")
	}
}

func TestAGaugeHasALevelAndAGrowth(t *testing.T) {
	run := resulttest.Elaborate()
	run.Metrics.Custom = []metric.Definition{{Name: "heap", Kind: metric.Gauge, Unit: metric.Bytes}, {Name: "drift", Kind: metric.Gauge}}
	run.Rules = []string{"heap.growth < 1MB/min", "heap.growth <= 2MB/s", "drift.min > -2.5", "heap.max < 1000GB"}
	run.Play = func(b bot) {
		b.Join(0)
		for s := range 10 {
			b.Observe(metric.Custom(0), time.Duration(s)*second, 1e11+2e6*float64(s))
		}
		b.Observe(metric.Custom(1), 3*second, -2)
		b.Observe(metric.Custom(1), 4*second, math.NaN())
	}
	r := sharded(t, run)
	resulttest.WantFigures(t, r, map[string]float64{
		"heap.min": 1e11 + 2e6, "heap.mean": 1e11 + 10e6, "heap.last": 1e11 + 18e6, "heap.growth": 120e6,
		"heap{phase=storm,group=home}.last": 1e11 + 10e6, "heap{target=[::1]:7777}.growth": 120e6,
		"drift.mean": -2, "drift.growth": math.NaN(), "drift{phase=calm}.max": math.NaN(),
	})
	if got, _ := r.AtPoint(4, result.Figure{Metric: "heap", Stat: result.Max}); got != 1e11+8e6 {
		t.Errorf("the fifth point has %v", got)
	}
	if want := "heap.growth < 1MB/min was broken: it is 120 MB/min"; len(r.Reasons) != 1 || r.Reasons[0].Text != want {
		t.Errorf("the reasons are %v, want %s", r.Reasons, want)
	}
	_, err := rule.For(r).ParseRule("heap.growth < 1MB")
	resulttest.WantError(t, err, "like 5B/min")
}

func TestRatiosOfBotsInAStretchCountTheBotsOfThatStretch(t *testing.T) {
	run := resulttest.New()
	run.Bots, run.Phases = 24, []result.Span{{Name: "early", Until: 4 * second}, {Name: "rush", From: 4500 * ms, Until: 10 * second}}
	run.Play = func(b bot) {
		switch {
		case b.Number == 0:
			b.Count(metric.BotsStarted, 3*second, 1)
			b.Count(metric.BotsFailed, 6*second, 1)
		case b.Number <= 2:
			b.Join(0)
			b.Count(metric.BotsDropped, 7*second, b.Number-1)
			b.Disconnect(7 * second)
		default:
			b.Join(0)
			b.Disconnect(2 * second)
		}
	}
	r := sharded(t, run)
	resulttest.WantFigures(t, r, map[string]float64{
		"bots_failed{phase=rush}.ratio": 1, "bots_joined{phase=early}.ratio": 1, "bots_failed{phase=early}.ratio": 0,
		"bots_dropped{phase=rush}.ratio": 0.5, "bots_failed.ratio": 1.0 / 24, "bots_dropped.ratio": 1.0 / 24,
	})
	failed, _ := r.AtPoint(6, result.Figure{Metric: "bots_failed", Stat: result.Ratio})
	dropped, _ := r.AtPoint(7, result.Figure{Metric: "bots_dropped", Stat: result.Ratio})
	if failed != 1 || dropped != 0.5 {
		t.Errorf("in the timeline, %v failed and %v were dropped", failed, dropped)
	}
}

func TestALimitInTicksUsesTheTickThatTheBotsLearnt(t *testing.T) {
	run := resulttest.Alone(func(b bot) { b.Observe(metric.InputQueueDelay, 0, 33.6) })
	run.Rules = []string{"input_queue_delay.max < 4 ticks"}
	run.Edit = func(o *record.Outcome) {
		if o.Shard.Count == 0 || o.Shard.Index == 1 {
			o.Tick = 4 * ms
		}
	}
	if r := sharded(t, run); r.Verdict != result.Fail || !strings.HasSuffix(r.Reasons[0].Text, "it is 33.6 ms, with the limit at 16 ms") {
		t.Errorf("the verdict is %s: %v", r.Verdict, r.Reasons)
	}
}

func TestOneShardNearItsLimitDistortsTheWhole(t *testing.T) {
	for late, want := range map[int]bool{10: false, 11: true} {
		run := resulttest.New()
		run.Virtual, run.Bots, run.Play = false, 2, func(b bot) {
			b.Join(0)
			b.Count(metric.BotFrames, 0, 1000)
			b.Count(metric.FramesLate, 0, late*b.Number)
		}
		shards := run.Shards(t, 2)
		for _, r := range []*result.Result{resulttest.Saved(t, shards[1]), merged(t, shards)} {
			if r.Distorted != want || (len(r.Warnings) == 1) != want || r.Verdict == result.Invalid {
				t.Errorf("with %d late frames, distorted is %v and the verdict %s: %q", late, r.Distorted, r.Verdict, r.Warnings)
			}
		}
	}
}

func TestADriversOwnMetricTakesRoles(t *testing.T) {
	run := resulttest.Elaborate()
	run.Metrics.Custom = []metric.Definition{{
		Name: "pops", Kind: metric.Counter, Worse: metric.Higher,
		Roles: metric.Roles{Headline: "count", Gate: "rate", Symptom: "count", RanksBots: true},
	}}
	run.Play = func(b bot) {
		resulttest.Typical(b)
		if b.Number == 4 {
			b.Count(metric.Custom(0), 2*second, 900)
		}
	}
	r := sharded(t, run)
	got := fmt.Sprint(r.Headlines()[:2], result.Gated(r), r.WorstBots[0].Bot, r.WorstBots[0].Own, r.WorstTargets[0].Figure)
	if want := "[pops.count input_queue_delay.p99] [pops.rate corrections.rate inputs_repeated.ratio hits_denied.ratio bots_failed.ratio bots_dropped.ratio reconnects.rate ticks_missing.rate input_queue_delay.mean server_gap.p99 downlink_gap.p99 client_gap.p99] 4 [{pops.rate 100 /s false}]pops.count"; got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
	old, err := resultfile.ReadAll("testdata/format1/result.json")
	if err != nil || !slices.Equal(old[0].Headlines(), slices.Insert(r.Headlines()[1:len(old[0].Headlines())], 4, result.Figure{Metric: "tick_time", Stat: "p99", Unit: "ms", Worse: "higher"})) {
		t.Errorf("an old result has lost its roles: %v", err)
	}
}
