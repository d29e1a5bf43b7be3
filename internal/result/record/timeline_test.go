package record_test

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
)

const day = 24 * time.Hour

func TestTheTimelineHoldsEachSecondsFigures(t *testing.T) {
	run := resulttest.New()
	run.Bots, run.Warmup, run.Duration = 2, second, 2500*ms
	run.Play = func(b bot) {
		b.Join(time.Duration(b.Number) * 1500 * ms)
		b.Count(metric.Corrections, 1999*ms, 3)
		b.Observe(metric.RTT, 0, 40)
	}
	r := resulttest.Saved(t, run.Result(t))
	type point struct {
		at                     time.Duration
		bots, corrections, rtt float64
	}
	var got []point
	for i, p := range r.Timeline {
		at := func(f result.Figure) float64 {
			if value, ok := r.AtPoint(i, f); ok {
				return value
			}
			return -1
		}
		got = append(got, point{time.Duration(p.At), p.Bots, at(result.Figure{Metric: "corrections", Stat: result.Rate}), at(result.Figure{Metric: "rtt", Stat: result.P99})})
	}
	if want := []point{{second, 1, 0, 40}, {2 * second, 1.5, 4, -1}, {2500 * ms, 2, 0, -1}}; !slices.Equal(got, want) {
		t.Errorf("the timeline is %v, want %v", got, want)
	}
}

func TestTheTimelineCoarsensAndLosesNothing(t *testing.T) {
	for length, points := range map[time.Duration]int{180 * second: 180, 181 * second: 91, day: 169, 7 * day: 148} {
		run := resulttest.New()
		run.Bots, run.Duration = 2, length
		r := run.Result(t)
		if len(r.Timeline) != points || r.Timeline[points-1].At != result.Seconds(length) {
			t.Fatalf("%v has %d points, want %d that reach the end", length, len(r.Timeline), points)
		}
		var sent, micros int64
		for _, p := range r.Timeline {
			sent, micros = sent+p.Metrics.Count("inputs_sent"), micros+p.BotMicroseconds
		}
		if sent != r.Metrics.Count("inputs_sent") || micros != r.BotMicroseconds {
			t.Errorf("over %v the points hold %d inputs and %d µs, and the run %d and %d", length, sent, micros, r.Metrics.Count("inputs_sent"), r.BotMicroseconds)
		}
	}
}

func TestARunOfUnknownLengthCoarsensToTheSameTimeline(t *testing.T) {
	planned := resulttest.New()
	planned.Bots, planned.Workers, planned.Duration = 3, 2, time.Hour
	open := planned
	open.Duration, open.Edit = 0, func(o *record.Outcome) { o.Elapsed = time.Hour }
	open.Play = func(b bot) { b.Duration = time.Hour; resulttest.Typical(b) }
	if planned.Result(t).Digest != open.Result(t).Digest {
		t.Error("the figures differ")
	}
}

func TestMemoryDoesNotGrowWithTheRunsLength(t *testing.T) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // The second empties the pools.
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	held := func(length time.Duration) float64 {
		run := resulttest.New()
		run.Duration = length
		before := heap()
		c := run.Layout(t).NewCollector()
		b := c.Bot(0, 0, -1)
		for i := range int(length / (5 * ms)) {
			b.Observe(metric.InputQueueDelay, time.Duration(i)*5*ms, float64(i%199))
			b.CountCause(metric.Corrections, time.Duration(i)*5*ms, metric.CauseCollision, 1)
		}
		defer runtime.KeepAlive(c)
		return heap() - before
	}
	// Both lengths fill the timeline, which is as large as it gets.
	if short, long := held(3*time.Minute), held(48*time.Minute); long > 1.1*short {
		t.Errorf("a collector holds %.0f B, and %.0f B after 16 times as long", short, long)
	}
}

func TestABendIsWhereAFigureLeftItsLevel(t *testing.T) {
	knee := func(bots int) float64 { return float64(20 + 30*max(bots-24, 0)) }
	want := []result.Bend{{Figure: "input_queue_delay.p99", Bots: 25, At: result.Seconds(25 * second), Level: 20, Peak: 500}}
	if got := resulttest.Ramp(knee).Result(t).Bends; !slices.Equal(got, want) {
		t.Errorf("the bends are %+v, want %+v", got, want)
	}
	spike := func(bots int) float64 { return map[bool]float64{true: 500, false: 20}[bots/4 == 5] }
	if got := resulttest.Ramp(spike).Result(t).Bends; got != nil {
		t.Errorf("a spike gave the bends %+v", got)
	}
	steady := resulttest.Alone(func(b bot) {
		for s := range 45 {
			b.Observe(metric.InputQueueDelay, time.Duration(s)*second, knee(s))
		}
	})
	steady.Duration = 45 * second
	if steady.Result(t).Bends != nil {
		t.Error("a rise under a steady load was laid on the load")
	}
}

func TestRepeatingEventsAreJoinedOnlyWhenThereAreTooMany(t *testing.T) {
	for count, want := range map[int]int{1000: 1000, 50_000: 1} {
		run := resulttest.Alone(func(bot) {})
		run.Edit = func(o *record.Outcome) {
			for i := range time.Duration(count) {
				o.Events = append(o.Events, result.Span{Name: "outage", From: i * second, Until: i*second + 100*ms})
			}
		}
		events := run.Result(t).Events
		if len(events) != want || events[want-1].Until != time.Duration(count-1)*second+100*ms {
			t.Errorf("%d events became %d, ending with %v", count, len(events), events[len(events)-1])
		}
	}
}
