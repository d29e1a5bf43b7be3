package record_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

func observed(t *testing.T, id metric.ID, samples ...float64) *result.Result {
	t.Helper()
	return resulttest.Alone(func(b bot) {
		for _, sample := range samples {
			b.Observe(id, 0, sample)
		}
	}).Result(t)
}

func TestOneBadSampleInSixtyIsTheP99(t *testing.T) {
	r := observed(t, metric.RTT, append(slices.Repeat([]float64{2}, 59), 1000)...)
	resulttest.WantFigures(t, r, map[string]float64{
		"rtt.count": 60, "rtt.min": 2, "rtt.p50": 2, "rtt.p95": 2, "rtt.p99": 1000, "rtt.max": 1000, "rtt.mean": 1118.0 / 60,
	})
}

func TestPercentilesOfWholeNumbersAreExact(t *testing.T) {
	var samples []float64
	for n := range 1000 {
		samples = append(samples, float64(n+1))
	}
	resulttest.WantFigures(t, observed(t, metric.InputSize, samples...), map[string]float64{
		"input_size.p50": 500, "input_size.p90": 900, "input_size.p95": 950, "input_size.p99": 990, "input_size.p999": 999,
	})
}

func TestPercentilesAreNeverLowAndAtMostAThousandthHigh(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		micros := rapid.SliceOfN(rapid.Int64Range(0, 1<<36-1), 1, 300).Draw(rt, "micros")
		slices.Sort(micros)
		var samples []float64
		for _, n := range micros {
			samples = append(samples, float64(n)/1000)
		}
		m := observed(t, metric.InputLatency, samples...).Metrics["input_latency"]
		for stat, perMille := range map[result.Stat]int{result.P50: 500, result.P90: 900, result.P95: 950, result.P99: 990, result.P999: 999, result.Max: 1000} {
			want := samples[(len(samples)*perMille+999)/1000-1]
			if got, _ := m.Stat(stat); got < want || got > want*1.001 {
				rt.Fatalf("%s is %v, want %v", stat, got, want)
			}
		}
	})
}

func TestABucketHoldsMoreThanSixteenBitsOfSamples(t *testing.T) {
	r := observed(t, metric.RTT, slices.Concat(slices.Repeat([]float64{1}, 3<<16), slices.Repeat([]float64{2}, 1<<16))...)
	if got := r.Metrics["rtt"].Histogram().CountAtValue(1000); got != 3<<16 {
		t.Errorf("the bucket holds %d samples, want %d", got, 3<<16)
	}
	resulttest.WantFigures(t, r, map[string]float64{"rtt.p50": 1, "rtt.p90": 2})
}

func TestSamplesOutOfRangeAreClampedAndReported(t *testing.T) {
	r := observed(t, metric.RTT, 5, -3, math.NaN(), math.Inf(1), 1e300)
	for _, r := range []*result.Result{r, resulttest.Saved(t, r)} {
		resulttest.WantFigures(t, r, map[string]float64{"rtt.count": 5, "rtt.min": 0, "rtt.p99": 68719476.735})
		if len(r.Warnings) != 1 || !strings.HasPrefix(r.Warnings[0], "4 of the samples of rtt fell out of range") {
			t.Errorf("the warnings are %q", r.Warnings)
		}
	}
	if r := observed(t, metric.RTT, 0, 68719476); len(r.Warnings) > 0 {
		t.Errorf("samples in range gave the warnings %q", r.Warnings)
	}
}

func TestAnEmptyDistributionHasOnlyACount(t *testing.T) {
	none := math.NaN()
	resulttest.WantFigures(t, observed(t, metric.RTT), map[string]float64{"rtt.count": 0, "rtt.min": none, "rtt.mean": none, "rtt.p99": none, "rtt.max": none})
}

func TestVeryManyGroupsKeepOnePercentAndSaySo(t *testing.T) {
	run := resulttest.Alone(func(b bot) {
		for _, sample := range []float64{1, 123.456, 900} {
			b.Observe(metric.RTT, 0, sample)
		}
	})
	for i := range 70 {
		run.Groups = append(run.Groups, fmt.Sprint("g", i))
	}
	r := resulttest.Saved(t, run.Result(t))
	if got, _ := rule.Value(r, "rtt.p50"); got < 123.456 || got > 123.456*1.01 {
		t.Errorf("the median is %v", got)
	}
	if len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "within 1%") {
		t.Errorf("the notes are %q", r.Notes)
	}
}
