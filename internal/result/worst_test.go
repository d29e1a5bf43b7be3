package result_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

func TestTheWorstBotsAreTheLostAndThenTheMostCorrected(t *testing.T) {
	run := resulttest.New()
	run.Bots, run.Workers, run.Warmup = 500, 3, second
	run.Play = func(b bot) {
		b.Join(0)
		b.Count(metric.Corrections, 0, 1000-b.Number) // The warm-up is no part of it.
		b.Count(metric.Corrections, second, b.Number%250)
		if b.Number == 7 {
			b.Count(metric.BotsDropped, 9*second, 1)
		}
	}
	worst := run.Result(t).WorstBots
	var numbers []int
	for _, b := range worst {
		numbers = append(numbers, b.Bot)
	}
	if want := []int{7, 249, 499, 248, 498, 247, 497, 246, 496, 245}; !slices.Equal(numbers, want) {
		t.Fatalf("the worst bots are %v, want %v", numbers, want)
	}
	if b := worst[1]; b.Group != "train" || *b.Corrections != 249 || b.ConnectedSeconds != 9 {
		t.Errorf("bot 249 is %+v", b)
	}
}

func TestOneSickServerInTwoHundredHeadsTheWorstTargets(t *testing.T) {
	run := resulttest.New()
	for i := range 200 {
		run.Targets = append(run.Targets, fmt.Sprintf("10.0.0.%d:7777", i))
	}
	run.Bots, run.Play = 200, func(b bot) {
		b.Join(0)
		b.Observe(metric.SnapshotGap, 0, map[bool]float64{true: 400, false: 50}[b.Number == 123])
	}
	r := run.Result(t)
	if p99, _ := rule.Value(r, "snapshot_gap.p99"); p99 > 51 {
		t.Errorf("the overall p99 is %v, so the test hides nothing", p99)
	}
	want := result.Target{Target: "10.0.0.123:7777", Figure: "snapshot_gap.p99", Value: 400, Typical: 50, Excess: 350.0 / 60}
	if got := r.WorstTargets[0]; got != want || r.WorstTargets[1].Excess != 0 {
		t.Errorf("the worst targets are %+v, want only %+v to stand out", r.WorstTargets[:2], want)
	}
	resulttest.WantFigures(t, r, map[string]float64{"snapshot_gap{target=10.0.0.123:7777}.p99": 400})
}
