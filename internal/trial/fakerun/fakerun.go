// Package fakerun makes results with chosen figures, for tests that must know
// the right answer.
package fakerun

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/run"
)

// A Run is one bot playing for 100 s, so that 25 corrections are 0.25/s. The
// counts of repeats, overruns and late frames are each out of 10,000.
type Run struct {
	Seed    uint64
	Profile string
	Rules   []string
	// Real asks for the real clock's metrics, and Thin drops corrections.
	Real, Thin bool

	// Delay is the queue delay in ms. At 0 it has no samples.
	Delay                                      float64
	Corrections, Repeats, Hits, Overruns, Late int
	Dropped, Partial                           bool
	Fault                                      string
	Unmeasured, Unmatched                      []string
}

const (
	duration = 100 * time.Second
	base     = 10_000
)

func (r Run) layout() *record.Layout {
	ids := []metric.ID{
		metric.InputQueueDelay, metric.InputsRepeated, metric.PlayerTicks, metric.HitsConfirmed, metric.BotsStarted,
		metric.BotsDropped, metric.MatchTicks, metric.TickOverruns, metric.BotFrames, metric.FramesLate,
	}
	if !r.Thin {
		ids = append(ids, metric.Corrections)
	}
	var thresholds []record.Threshold
	for _, text := range r.Rules {
		thresholds = append(thresholds, record.Threshold{Rule: text})
	}
	return must(record.NewLayout(record.Spec{
		Metrics: metric.Set{Standard: ids}, Virtual: !r.Real, Groups: []string{"default"}, Duration: duration, Tick: time.Second / 60,
		Thresholds: thresholds,
	}))
}

// Result gives the run's result, judged by its rules.
func (r Run) Result() *result.Result {
	layout := r.layout()
	collector := layout.NewCollector()
	bot := collector.Bot(0, 0, -1)
	bot.Connect(0)
	if r.Delay > 0 {
		bot.Observe(metric.InputQueueDelay, 0, r.Delay)
	}
	for id, n := range map[metric.ID]int{
		metric.BotsStarted: 1, metric.PlayerTicks: base, metric.MatchTicks: base, metric.BotFrames: base,
		metric.Corrections: r.Corrections, metric.InputsRepeated: r.Repeats, metric.HitsConfirmed: r.Hits,
		metric.TickOverruns: r.Overruns, metric.FramesLate: r.Late,
	} {
		bot.Count(id, 0, n)
	}
	if r.Dropped {
		bot.CountCause(metric.BotsDropped, 0, "timeout", 1)
	}
	bot.Disconnect(duration)
	outcome := record.Outcome{
		Version: "v1", Profile: json.RawMessage(cmp.Or(r.Profile, "{}")),
		Partial: r.Partial, Elapsed: duration / 2,
		Run: result.RunInfo{Driver: "fake", Seed: r.Seed, Bots: 1, LateFramesAllowed: 0.1, Evidence: result.Evidence{Unmeasured: r.Unmeasured, Unmatched: r.Unmatched}},
	}
	if r.Fault != "" {
		outcome.Run.Faults = []string{r.Fault}
	}
	return layout.Result(outcome, collector)
}

// Pool gives the pooled result of n runs, on the seeds from first.
func Pool(first uint64, n int, fake func(i int) Run) *result.Result {
	runs := make([]*result.Result, n)
	for i := range runs {
		r := fake(i)
		r.Seed = first + uint64(i)
		runs[i] = r.Result()
	}
	return must(result.Pool(runs, rule.Judge))
}

// A Test lets a runner run Fake, which ends with Err.
type Test struct {
	Fake Run
	Err  error
}

// Layout gives the run's figures and rules.
func (t Test) Layout() *record.Layout { return t.Fake.layout() }

// Warnings gives the same one for every trial.
func (Test) Warnings() []string { return []string{"the run is a fake"} }

// Duration is the same for every run.
func (Test) Duration() time.Duration { return duration }

// Run gives the result at once.
func (t Test) Run(context.Context, run.Options) (*result.Result, error) {
	return t.Fake.Result(), t.Err
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
