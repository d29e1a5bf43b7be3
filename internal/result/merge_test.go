package result_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

func merged(t *testing.T, shards []*result.Result) *result.Result {
	t.Helper()
	whole, err := result.Merge(shards, rule.Judge)
	if err != nil {
		t.Fatal(err)
	}
	return whole
}

func TestTheNumberOfWorkersChangesNothing(t *testing.T) {
	run := resulttest.Elaborate()
	want := run.Result(t)
	run.Workers = 5
	resulttest.WantSame(t, run.Result(t), want)
}

func TestTheDigestFollowsEverySimulatedFigureAndNothingElse(t *testing.T) {
	digest := func(extra func(bot), edit func(*record.Outcome)) string {
		run := resulttest.New()
		run.Bots, run.Edit = 2, edit
		run.Play = func(b bot) { resulttest.Typical(b); extra(b) }
		return run.Result(t).Digest
	}
	nothing := func(bot) {}
	seen := map[string]string{}
	for name, extra := range map[string]func(bot){
		"nothing":            nothing,
		"a count":            func(b bot) { b.Count(metric.Corrections, second, 1) },
		"a later count":      func(b bot) { b.Count(metric.Corrections, 2*second, 1) },
		"a cause":            func(b bot) { b.CountCause(metric.Corrections, second, metric.CauseAbility, 1) },
		"one group's count":  func(b bot) { b.Count(metric.Corrections, second, 2*b.Number) },
		"a sample":           func(b bot) { b.Observe(metric.RTT, second, 40) },
		"a microsecond more": func(b bot) { b.Observe(metric.RTT, second, 40.001) },
		"leaving":            func(b bot) { b.Disconnect(10*second - time.Microsecond) },
	} {
		got := digest(extra, nil)
		if other, ok := seen[got]; ok {
			t.Errorf("%s and %s give one digest", name, other)
		}
		seen[got] = name
	}
	elsewhere := func(o *record.Outcome) {
		o.Cost, o.Version, o.Run.Transport, o.Run.Started = result.Cost{}, "v2", "vnet", time.Now()
	}
	if got := seen[digest(func(b bot) { b.Observe(metric.TickTime, 0, 9) }, elsewhere)]; got != "nothing" {
		t.Error("the digest depends on the machine")
	}
	onRealClock := resulttest.New()
	onRealClock.Virtual = false
	if onRealClock.Result(t).Digest != "" {
		t.Error("a run on the real clock has a digest")
	}
}

func TestMergedShardsAreTheUnshardedRun(t *testing.T) {
	run := resulttest.Elaborate()
	want := run.Result(t)
	// Of 14 shards, one has no bots.
	for _, count := range []int{1, 3, 14} {
		shards := run.Shards(t, count)
		if count < 14 {
			for i := range shards {
				shards[i] = resulttest.Saved(t, shards[i])
			}
		}
		slices.Reverse(shards)
		before := string(resulttest.Encode(t, shards[0]))
		got := merged(t, shards)
		if got.Cost.CPUSeconds != float64(count)*want.Cost.CPUSeconds || got.Cost.WallSeconds != want.Cost.WallSeconds {
			t.Errorf("%d shards cost %+v", count, got.Cost)
		}
		got.Cost = want.Cost
		resulttest.WantSame(t, got, want)
		if string(resulttest.Encode(t, shards[0])) != before {
			t.Error("merging changed a shard")
		}
	}
}

func TestThresholdsAreJudgedOnTheWhole(t *testing.T) {
	// The shards' own p99 are 10 ms and 900 ms, and their mean would break the first rule.
	run := resulttest.New()
	run.Rules = []string{"rtt.p99 < 20ms", "rtt.max < 20ms"}
	run.Bots, run.Play = 2, func(b bot) {
		b.Join(0)
		for range []int{999, 1}[b.Number] {
			b.Observe(metric.RTT, 0, []float64{10, 900}[b.Number])
		}
	}
	r := merged(t, run.Shards(t, 2))
	if r.Verdict != result.Fail || !r.Thresholds[0].Pass || r.Thresholds[1].Pass {
		t.Errorf("got %s for %q", r.Verdict, r.Reasons)
	}
}

func TestOneInvalidShardMakesTheWholeInvalid(t *testing.T) {
	run := resulttest.New()
	run.Virtual, run.Bots = false, 20
	run.Play = func(b bot) {
		b.Join(0)
		b.Count(metric.BotFrames, 0, 100)
		b.Count(metric.FramesLate, 0, map[int]int{13: 15}[b.Number])
	}
	if r := merged(t, run.Shards(t, 20)); r.Verdict != result.Invalid || !strings.Contains(fmt.Sprint(r.Reasons), "shard 13: the bots fell behind") {
		t.Errorf("got %s for %q", r.Verdict, r.Reasons)
	}

	run.Edit = func(o *record.Outcome) { o.Partial, o.Elapsed = o.Shard.Index == 1, 4*second }
	r := merged(t, run.Shards(t, 2))
	if want := "[shard 1: the run was stopped after 4s of 10s a part of the run was stopped before its end]"; !r.Partial || fmt.Sprint(r.Reasons) != want {
		t.Errorf("got %s for %q", r.Verdict, r.Reasons)
	}
}

func TestAMergeGathersWhatTheShardsSaid(t *testing.T) {
	run := resulttest.New()
	run.Virtual = false
	run.Play = func(b bot) {
		b.Join(0)
		b.Count(metric.Plans, 0, 10)
		b.Count(metric.PlansLate, 0, b.Number%2)
	}
	run.Edit = func(o *record.Outcome) {
		i := o.Shard.Index
		o.Run.SetCommand(shell.Command{Program: "loadbot", Args: []string{"'my --shard 1.yaml'"}}.
			With("shard", fmt.Sprint(i, "/3")).With("start-at", "2026-03-01T12:00:00Z").With("bots", "12"))
		o.Run.Started = o.Run.Started.Add(time.Duration(i) * second)
		o.Warnings = []string{"all say so", []string{"two say so", "one says so", "two say so"}[i]}
		o.Links = []string{"all", "address", "all"}[i]
		o.Flows = []result.Flow{{Protocol: "tcp", Address: "[::1]:7", Packets: 1, Bytes: 5}, {Protocol: "udp", Address: "[::1]:7", Packets: 2, Bytes: 8}}
		o.Ticks = &result.TickProfile{
			Systems: []result.SystemShare{{Name: "move", Seconds: 1}, {Name: "shoot", Seconds: float64(3 * i)}},
			Slowest: slices.Repeat([]result.SlowTick{{Match: i, TookMs: float64(i)}}, 6),
		}
	}
	r := merged(t, run.Shards(t, 3))
	want := []string{
		"all say so", "shard 0 and 1 more: two say so", "shard 1: one says so",
		"shard 2 started 2s after the first", "6 of the plans (5%) came late",
	}
	if !slices.EqualFunc(r.Warnings, want, strings.HasPrefix) {
		t.Errorf("the warnings are %q, want %q", r.Warnings, want)
	}
	if got := fmt.Sprint(r.Links, r.Flows); got != "address[{udp [::1]:7 6 24} {tcp [::1]:7 3 15}]" {
		t.Errorf("the links and flows are %s", got)
	}
	older := run.Shards(t, 3)
	for _, shard := range older {
		shard.Run.CommandParts = shell.Command{}
	}
	if want, old := "loadbot run 'my --shard 1.yaml' --bots 12", merged(t, older).Run.Command; r.Run.Command != want || old != want {
		t.Errorf("the command is %q, and that of older shards %q, want %q", r.Run.Command, old, want)
	}
	if got := r.Ticks; got.Systems[1].Share != 0.75 || len(got.Slowest) != 10 || got.Slowest[0].Match != 2 || got.Slowest[9].Match != 1 {
		t.Errorf("the ticks are %+v", got)
	}
}

func TestAMergeRefusesShardsThatDoNotBelongTogether(t *testing.T) {
	run := resulttest.Alone(func(bot) {})
	s := run.Shards(t, 3)
	last := func(change func(*resulttest.Run)) []*result.Result {
		other := run
		change(&other)
		return []*result.Result{s[0], s[1], other.Shards(t, 3)[2]}
	}
	edited := func(edit func(*record.Outcome)) []*result.Result {
		return last(func(r *resulttest.Run) { r.Edit = edit })
	}
	huge := run
	huge.Shard = result.Shard{Count: math.MaxInt32}
	for want, shards := range map[string][]*result.Result{
		"no shards":                                                     nil,
		"shard 1/3 is missing":                                          {s[0], s[2]},
		"shards 0/3, 2/3 are missing":                                   {s[1]},
		"and 2147483626 more are missing":                               {huge.Result(t)},
		"shard 2/3 is given 2 times":                                    {s[0], s[2], s[1], s[2]},
		"shards 0/3 and 1/2 are from different runs":                    {s[0], run.Shards(t, 2)[1]},
		"result 2 of 2 is a whole run":                                  {s[0], run.Result(t)},
		"shard 0 and shard 2 have different profiles (seed is 1 and 2)": last(func(r *resulttest.Run) { r.Seed = 2 }),
		"different thresholds":                                          last(func(r *resulttest.Run) { r.Rules = []string{"rtt.max < 1s"} }),
		"different metrics":                                             last(func(r *resulttest.Run) { r.Metrics.Standard = r.Metrics.Standard[1:] }),
		`shard 0 and shard 2 are from different versions of loadbot, "v1.0.0" and "v1.1.0"`: edited(func(o *record.Outcome) { o.Version = "v1.1.0" }),
		"groups.a.network.loss is unset and 1%": edited(func(o *record.Outcome) {
			o.Profile = json.RawMessage(`{"bots":1,"seed":1,"groups":{"a":{"network":{"loss":"1%"}}}}`)
		}),
	} {
		_, err := result.Merge(shards, rule.Judge)
		resulttest.WantError(t, err, want)
	}
}

func TestAPoolSumsRunsAndKeepsEachSeedsFigures(t *testing.T) {
	var runs []*result.Result
	for _, seed := range []int{3, 1, 2} {
		run := resulttest.Alone(func(b bot) {
			b.CountCause(metric.Corrections, 0, metric.CauseRespawn, 10*(seed-1))
			if seed != 2 {
				b.Observe(metric.RTT, 0, float64(seed))
			}
		})
		run.Seed, run.Rules = uint64(seed), []string{"corrections.rate < 1.5"}
		runs = append(runs, run.Result(t))
	}
	pool, err := result.Pool(runs, rule.Judge)
	if err != nil {
		t.Fatal(err)
	}
	pool = resulttest.Saved(t, pool)
	resulttest.WantFigures(t, pool, map[string]float64{"corrections.count": 30, "corrections.rate": 1, "rtt.mean": 2, "correction_rate.max": 2})
	if pool.Verdict != result.Pass || runs[0].Verdict != result.Fail || pool.Timeline[0].Bots != 1 || *pool.WorstBots[0].Seed != 3 {
		t.Errorf("the pool is %s, with %v bots, of which the worst is %+v", pool.Verdict, pool.Timeline[0].Bots, pool.WorstBots[0])
	}
	for text, want := range map[string]string{
		"corrections.rate": "[0 1 2]", "corrections{group=home,cause=respawn}.count": "[0 10 20]",
		"corrections{cause=ability}.rate": "[0 0 0]", "rtt.p99": "[1 NaN 3]", "rewind.p99": "[NaN NaN NaN]",
	} {
		f, err := rule.For(pool).ParseFigure(text)
		if got := fmt.Sprint(pool.BySeed(f)); err != nil || got != want {
			t.Errorf("%s by seed is %s, want %s: %v", text, got, want, err)
		}
	}
	for want, runs := range map[string][]*result.Result{
		"no runs": nil, "seed 1 is given twice": {runs[1], runs[1]}, "only whole runs": {pool, runs[0]},
		"different profiles (bots is 12 and 1)": {resulttest.New().Result(t), runs[0]},
	} {
		_, err := result.Pool(runs, rule.Judge)
		resulttest.WantError(t, err, want)
	}
}

func TestPoolsMayShareRuns(t *testing.T) {
	runs := []*result.Result{resulttest.Elaborate().Result(t)}
	var digests [2]string
	var pooling sync.WaitGroup
	for i := range digests {
		pooling.Go(func() {
			if pool, err := result.Pool(runs, rule.Judge); err == nil {
				digests[i] = pool.Digest
			}
		})
	}
	pooling.Wait()
	if want := runs[0].Digest; digests != [2]string{want, want} {
		t.Errorf("pools of one run have the digests %q, want %s", digests, want)
	}
}
