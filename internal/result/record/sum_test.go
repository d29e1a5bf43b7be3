package record_test

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

func written(t *testing.T, r *result.Result) []byte {
	t.Helper()
	var text bytes.Buffer
	if err := r.WriteIndented(&text); err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}

// playUnevenly has bots come, go and move, with samples that are stamped late, stalls, and a match
// that begins in mid-run. Between each two steps it calls pause, and at the end it gives the result.
func playUnevenly(t *testing.T, seed uint64, shard result.Shard, pause func(*record.Sum, *record.Collector, time.Duration)) *result.Result {
	t.Helper()
	const step = 125 * ms
	run := resulttest.New()
	run.Warmup, run.FindsTargets, run.Kickoffs = second, true, make([]record.Kickoff, 1)
	run.Phases = []result.Span{{Name: "middle", From: 3 * second, Until: 6500 * ms}}
	run.Thresholds = []record.Threshold{{Rule: "rtt{window=2s}.p90 < 50ms"}, {Rule: "corrections{window=1s}.rate < 1"}, {Rule: "corrections{window=3s}.count > 1"}}
	layout, random := run.Layout(t), rand.New(rand.NewPCG(seed, 0))
	sum, c := layout.NewSum(), layout.NewCollector()
	bots := []*record.Recorder{c.Bot(0, 0, -1), c.Bot(1, 1, -1), c.Bot(2, 1, -1)}
	connected := make([]bool, len(bots))
	for now := time.Duration(0); now < run.Duration; now += step {
		pause(sum, c, now)
		if now == 2*second {
			run.Kickoffs[0].Set(now + ms)
		}
		i := random.IntN(len(bots))
		bot, stamp := bots[i], now-time.Duration(random.Int64N(int64(3*second)))
		switch action := random.IntN(12); {
		case !connected[i]:
			bot.Count(metric.BotsJoined, now, 1)
			bot.Connect(now)
			connected[i] = true
		case action == 0:
			bot.Disconnect(now)
			connected[i] = false
		case action == 1:
			bot.MoveTo(now, []string{"a:1", "b:1"}[random.IntN(2)])
		case action == 2:
			c.LeaveOut(blame.Interval{From: now + ms, Until: now + 300*ms})
		case action < 6:
			bot.CountCause(metric.Corrections, stamp, metric.CauseCollision, 1)
		default:
			bot.Observe(metric.RTT, stamp, 100*random.Float64())
		}
	}
	return sum.Result(record.Outcome{Shard: shard}, c)
}

func TestResultsInMidRunChangeNeitherTheLastNorEachOther(t *testing.T) {
	for seed := range uint64(6) {
		shard := result.Shard{Count: int(seed % 2)}
		want := playUnevenly(t, seed, shard, func(*record.Sum, *record.Collector, time.Duration) {})
		earlier, random := map[*result.Result][]byte{}, rand.New(rand.NewPCG(seed, 1))
		got := playUnevenly(t, seed, shard, func(sum *record.Sum, c *record.Collector, now time.Duration) {
			if random.IntN(2) == 0 {
				return
			}
			sum.Add(c.Drain(now))
			r := sum.Result(record.Outcome{Partial: true, Elapsed: now, Shard: shard})
			if random.IntN(24) == 0 {
				earlier[r] = written(t, r)
			}
		})
		if !bytes.Equal(written(t, got), written(t, want)) {
			t.Errorf("seed %d: the last result has changed: %v", seed, result.FirstDifference(want, got))
		}
		for r, text := range earlier {
			if !bytes.Equal(written(t, r), text) {
				t.Errorf("seed %d: the result at %s has changed since", seed, r.Run.Elapsed)
			}
		}
	}
}

func TestATimelineThatBeganInSecondsEndsAsAnyOther(t *testing.T) {
	run := resulttest.New()
	run.Bots, run.Duration, run.Play = 3, 15*time.Minute, func(b bot) {
		for at := time.Duration(b.Number) * second; at < b.Duration; at += 7 * second {
			b.Join(at)
			b.Observe(metric.RTT, at, 100*b.Float64())
			b.Disconnect(at + 5*second)
		}
	}
	want := run.Result(t)
	run.Followed = true
	if got := run.Result(t); !bytes.Equal(written(t, got), written(t, want)) {
		t.Errorf("the result has changed: %v", result.FirstDifference(want, got))
	}
}

func TestASpanIsJudgedWithoutWhatCameBefore(t *testing.T) {
	run := resulttest.New()
	run.Targets = []string{"a:1"}
	for _, rule := range []string{"rtt.max < 50ms", "rtt{window=1s}.p99 < 50ms", "rtt{target=a:1}.max < 50ms", "correction_rate.max < 1", "bots_dropped.ratio < 1%"} {
		run.Thresholds = append(run.Thresholds, record.Threshold{Rule: rule})
	}
	layout := run.Layout(t)
	sum, c := layout.NewSum(), layout.NewCollector()
	bot := c.Bot(0, 0, 0)
	c.LeaveOut(blame.Interval{Until: 100 * ms})
	bot.Count(metric.BotsStarted, 0, 1)
	bot.Count(metric.BotsJoined, 0, 1)
	bot.Connect(0)
	bot.CountCause(metric.BotsDropped, 0, "before the span", 1)
	sum.Add(c.Drain(second / 2))
	sum.BeginSpan(second / 2)
	bot.Observe(metric.JoinTime, second, 30)
	bot.Observe(metric.RTT, second, 900)
	bot.Count(metric.Corrections, second, 40)
	sum.Add(c.Drain(2 * second))
	sum.EndWarmup(2 * second)
	bot.Observe(metric.RTT, 3*second, 20)
	bot.Count(metric.Corrections, 3*second, 2)
	sum.Add(c.Drain(6 * second))

	stalled := result.Blame{Party: blame.Server, Until: result.Seconds(second), Text: "the server fell silent"}
	outcome := record.Outcome{Partial: true, Elapsed: 6 * second, Blame: []result.Blame{stalled}, Run: result.RunInfo{Interim: true}}
	span := sum.Span(outcome)
	resulttest.WantFigures(t, span, map[string]float64{"rtt.count": 1, "corrections.rate": 0.5, "correction_rate.max": 0.5, "bots_joined.count": 1, "join_time.max": 30})
	if span.Verdict != result.Pass || len(span.Blame) > 0 || span.LeftOut != nil {
		t.Errorf("the span is %s because of %q, with blame %v and %v left out", span.Verdict, span.Reasons, span.Blame, span.LeftOut)
	}
	for _, threshold := range sum.Result(outcome).Thresholds {
		if !threshold.Broken() {
			t.Errorf("%s holds over the whole run", threshold.Rule)
		}
	}
}

func TestAShardThatStoppedEarlyHasAFinerTimelineAndStillMerges(t *testing.T) {
	run := resulttest.New()
	run.Bots, run.Duration, run.Play = 2, time.Hour, func(b bot) {
		b.Join(0)
		b.Count(metric.Shots, 33*second, 1)
	}
	shards := run.Shards(t, 2)
	run.Followed = true
	run.Shard, run.Edit = shards[0].Shard.Shard, func(o *record.Outcome) { o.Partial, o.Elapsed = true, 40*second }
	shards[0] = run.Result(t)
	whole, err := result.Merge(shards, rule.Judge)
	if err != nil {
		t.Fatal(err)
	}
	point := whole.Timeline[1]
	if len(shards[0].Timeline) != 40 || point.At != result.Seconds(64*second) || point.Metrics.Count("shots") != 2 || point.BotsAtStart != 2 || point.Bots != 1.25 {
		t.Errorf("the shard has %d points, and the second of the whole is %+v", len(shards[0].Timeline), point)
	}
}
