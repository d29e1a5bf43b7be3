// Package resulttest makes results for tests, from samples and with no game.
package resulttest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/shell"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// A Run stands for a load test. Bots are dealt in turn to the groups, the
// targets, the shards and the workers.
type Run struct {
	record.Spec
	Bots    int
	Seed    uint64
	Rules   []string
	Shard   result.Shard
	Workers int
	// Play records one bot's samples. Left out, it is Typical.
	Play func(Bot)
	// Edit changes what the run says of itself.
	Edit func(*record.Outcome)
}

// A Bot is a recorder, with a random stream that depends on seed and number alone.
type Bot struct {
	*record.Recorder
	*rand.Rand
	Number   int
	Duration time.Duration
}

// New returns a virtual run of 12 bots in two groups for 10 s, which measures
// every standard distribution and counter.
func New() Run {
	spec := record.Spec{Virtual: true, Groups: []string{"home", "train"}, Duration: 10 * time.Second, Tick: time.Second / 60}
	for id, d := range metric.Standard() {
		if d.Kind != metric.Gauge {
			spec.Metrics.Standard = append(spec.Metrics.Standard, metric.ID(id))
		}
	}
	return Run{Spec: spec, Bots: 12, Seed: 1, Workers: 1}
}

// Layout returns the run's layout.
func (run Run) Layout(tb testing.TB) *record.Layout {
	tb.Helper()
	layout, err := record.NewLayout(run.Spec)
	if err != nil {
		tb.Fatal(err)
	}
	return layout
}

// Result plays the run.
func (run Run) Result(tb testing.TB) *result.Result {
	tb.Helper()
	for _, text := range run.Rules {
		run.Thresholds = append(run.Thresholds, record.Threshold{Rule: text})
	}
	layout := run.Layout(tb)
	collectors := make([]*record.Collector, run.Workers)
	for i := range collectors {
		collectors[i] = layout.NewCollector()
	}
	if run.Play == nil {
		run.Play = Typical
	}
	for n := range run.Bots {
		if run.Shard.Count > 0 && n%run.Shard.Count != run.Shard.Index {
			continue
		}
		recorder := collectors[n%run.Workers].Bot(n, n%len(run.Groups), n%max(len(run.Targets), 1))
		run.Play(Bot{recorder, rand.New(rand.NewPCG(run.Seed, uint64(n))), n, run.Duration})
	}
	outcome := record.Outcome{
		Version: "v1.0.0", Shard: run.Shard,
		Profile: json.RawMessage(fmt.Sprintf(`{"seed":%d,"bots":%d}`, run.Seed, run.Bots)),
		Run: result.RunInfo{
			Driver: "arena", Transport: "direct", Seed: run.Seed, Bots: run.Bots, LateFramesAllowed: 0.1,
			Command: "loadbot run storm", CommandParts: shell.Command{Program: "loadbot", Args: []string{"storm"}},
			Started: time.Date(2026, time.March, 1, 12, 0, 0, 250e6, time.UTC),
		},
		Cost: result.Cost{WallSeconds: 10, CPUSeconds: 2.5, MaxRSSBytes: 48e6, BotTicks: 500_000},
	}
	if run.Edit != nil {
		run.Edit(&outcome)
	}
	return layout.Result(outcome, collectors...)
}

// Shards plays the run in count parts.
func (run Run) Shards(tb testing.TB, count int) []*result.Result {
	tb.Helper()
	shards := make([]*result.Result, count)
	for i := range shards {
		run.Shard = result.Shard{Index: i, Count: count}
		shards[i] = run.Result(tb)
	}
	return shards
}

// Join counts the bot as started and joined, and connects it.
func (b Bot) Join(at time.Duration) {
	b.Count(metric.BotsStarted, at, 1)
	b.Count(metric.BotsJoined, at, 1)
	b.Connect(at)
}

// Typical plays 200 steps of a plausible game, in which odd bots have the
// worse network. It draws only integers, so every CPU gives the same figures.
func Typical(b Bot) {
	bad := 1 + 2*(b.Number%2)
	joined := time.Duration(b.IntN(500)) * time.Millisecond
	b.Join(joined)
	for at := joined; at < b.Duration; at += b.Duration / 200 {
		observe := func(id metric.ID, least, spread int) {
			b.Observe(id, at, float64(least*1000+b.IntN(spread*1000))/1000)
		}
		sometimes := func(id metric.ID, percent int, causes ...string) bool {
			happens := b.IntN(100) < percent
			causes = append(causes, "")
			if happens {
				b.CountCause(id, at, causes[b.IntN(max(len(causes)-1, 1))], 1)
			}
			return happens
		}
		for _, id := range []metric.ID{
			metric.InputsSent, metric.PlayerTicks, metric.Snapshots, metric.MatchTicks, metric.BotFrames, metric.Plans,
			metric.PacketsUp, metric.PacketsDown,
		} {
			b.Count(id, at, 1)
		}
		b.Count(metric.BytesUp, at, 96)
		b.Count(metric.BytesDown, at, 160)
		observe(metric.InputQueueDelay, 5, 25*bad)
		observe(metric.InputQueueDepth, 0, 2*bad)
		observe(metric.InputLatency, 60, 40*bad)
		observe(metric.RTT, 35*bad, 10)
		observe(metric.SnapshotGap, 45, 10)
		observe(metric.TickTime, 0, 2)
		observe(metric.TickLateness, 0, 1)
		observe(metric.BotLateness, 0, 3)
		sometimes(metric.InputsRepeated, bad)
		sometimes(metric.InputsLate, bad)
		sometimes(metric.PacketsDropped, bad, metric.CauseModel)
		if sometimes(metric.Corrections, bad, metric.CauseRepeatedInput, metric.CauseRepeatedInput, metric.CauseCollision, metric.CauseRespawn) {
			observe(metric.CorrectionDistance, 0, 1)
		}
		if sometimes(metric.Shots, 30) && sometimes(metric.HitsPredicted, 50) &&
			!sometimes(metric.HitsDenied, 4*bad, metric.CauseMitigated, metric.CauseRewindClamped) {
			b.Count(metric.HitsConfirmed, at, 1)
		}
	}
}

// Alone returns a run of one bot, which is connected throughout.
func Alone(play func(Bot)) Run {
	run := New()
	run.Bots, run.Play = 1, func(b Bot) { b.Join(0); play(b) }
	return run
}

// Elaborate returns a run with every way of splitting figures.
func Elaborate() Run {
	run := New()
	run.Bots, run.Warmup, run.Targets = 13, time.Second, []string{"10.0.0.1:7777", "[::1]:7777"}
	run.Phases = []result.Span{{Name: "storm", From: 2 * time.Second, Until: 5500 * time.Millisecond}, {Name: "calm", From: 5 * time.Second, Until: 10 * time.Second}}
	run.Rules = []string{"input_queue_delay.p99 < 100ms", "corrections{group=train,phase=calm}.rate < 5"}
	run.Metrics.Custom = []metric.Definition{
		{Name: "score", Kind: metric.Distribution, Unit: "points", Whole: true},
		{Name: "kills", Kind: metric.Counter, Base: "shots", OpenCauses: true},
	}
	run.Play = func(b Bot) {
		Typical(b)
		b.Observe(metric.Custom(0), 3*time.Second, float64(b.IntN(5000)))
		b.CountCause(metric.Custom(1), 6*time.Second, []string{"rail", "rocket"}[b.IntN(2)], 1)
	}
	return run
}

// Ramp adds a bot a second for 40 s. Queue delay follows the load as delay says.
func Ramp(delay func(bots int) float64) Run {
	run := New()
	run.Bots, run.Duration = 40, 45*time.Second
	run.Play = func(b Bot) {
		b.Join(time.Duration(b.Number) * time.Second)
		for s := b.Number; s < 45; s++ {
			b.Observe(metric.InputQueueDelay, time.Duration(s)*time.Second, delay(min(s+1, 40)))
		}
	}
	return run
}
