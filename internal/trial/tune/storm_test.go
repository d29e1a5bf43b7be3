package tune_test

import (
	"encoding/json"
	"runtime"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/trial"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
	"github.com/loadbot-project/loadbot/internal/trial/tune"
)

func storm(tb testing.TB, settings ...string) *profiles.Profile {
	tb.Helper()
	p, err := profiles.Load(profiles.Request{Name: "storm"})
	if err == nil {
		p, err = p.With(settings...)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

// sweepDecay tries a buffer_decay of 1 and of 4.
func sweepDecay(tb testing.TB, p *profiles.Profile, seeds int) *finding.Sweep {
	tb.Helper()
	plan, err := tune.NewPlan(tb.Context(), trial.Over(p, drivers.Shipped(), run.Options{}), tune.Request{
		Axes:  []finding.Axis{{Key: "client.buffer_decay", Values: []finding.Value{"1", "4"}}},
		Seeds: finding.Seeds{First: 1, Count: seeds},
	})
	if err != nil {
		tb.Fatal(err)
	}
	sweep, err := plan.Run(tb.Context(), func(int, int) {})
	if err != nil {
		tb.Fatal(err)
	}
	return sweep
}

func pooled(tb testing.TB, p *profiles.Profile, seeds int) *result.Result {
	tb.Helper()
	pool, err := trial.Over(p, drivers.Shipped(), run.Options{}).Pool(tb.Context(), finding.Seeds{First: 1, Count: seeds}, func(int, int) {})
	if err != nil {
		tb.Fatal(err)
	}
	return pool
}

func onCores(cores int, do func()) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	do()
}

func TestASweepIsTheSameAtAnyCoreCount(t *testing.T) {
	p := storm(t, "duration=7s")
	var first []byte
	for _, cores := range []int{1, 2, 7} {
		onCores(cores, func() {
			got, err := json.Marshal(sweepDecay(t, p, 4))
			if first == nil {
				first = got
			}
			if err != nil || string(got) != string(first) {
				t.Errorf("on %d cores: %v\n%s\non one:\n%s", cores, err, got, first)
			}
		})
	}
}

// A reader who doubts a candidate can run its seeds, and must find the same.
func TestASweepAgreesWithPooledRuns(t *testing.T) {
	pool := pooled(t, storm(t, "duration=7s", "client.buffer_decay=4"), 2)
	const figure = "input_queue_delay.mean"
	each := pool.Seeds.Figures[figure]
	got := sweepDecay(t, storm(t, "duration=7s"), 2).Candidates[1].Figures[figure].Mean
	if want := (*each[0] + *each[1]) / 2; got != want || *each[0] == *each[1] {
		t.Errorf("got %v from runs of %v and %v", got, *each[0], *each[1])
	}
}

// BenchmarkSweepOnTwoCores reports how many times faster two cores are than one.
func BenchmarkSweepOnTwoCores(b *testing.B) {
	if runtime.NumCPU() < 2 {
		b.Skip("needs two cores")
	}
	p := storm(b)
	var spent [3]time.Duration
	for b.Loop() {
		for cores := 1; cores <= 2; cores++ {
			onCores(cores, func() {
				began := time.Now()
				sweepDecay(b, p, 20)
				spent[cores] += time.Since(began)
			})
		}
	}
	b.ReportMetric(float64(spent[1])/float64(spent[2]), "speed-up")
	b.ReportMetric(0, "ns/op")
}
