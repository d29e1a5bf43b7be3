package record_test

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
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

func TestRatesArePerConnectedSecondAndRatiosPerBase(t *testing.T) {
	run := resulttest.New()
	run.Bots, run.Play = 2, func(b bot) {
		b.Count(metric.Snapshots, 3*second, 100)
		if b.Number == 0 {
			b.Join(0)
			b.CountCause(metric.Corrections, 3*second, metric.CauseCollision, 5)
			return
		}
		// Two lives, of 2 s and 3 s.
		b.Join(2 * second)
		b.Disconnect(4 * second)
		b.Disconnect(5 * second)
		b.Join(7 * second)
		b.CountCause(metric.Corrections, 3*second, metric.CauseRespawn, 10)
	}
	resulttest.WantFigures(t, run.Result(t), map[string]float64{
		"corrections.count": 15, "corrections.rate": 1, "corrections.ratio": 0.075,
		"corrections{group=home}.rate": 0.5, "corrections{group=train}.rate": 2, "corrections{group=train}.ratio": 0.1,
		"corrections{cause=respawn}.rate": 10.0 / 15, "corrections{cause=collision}.ratio": 0.025, "corrections{cause=unexplained}.count": 0,
		"correction_rate.count": 2, "correction_rate.min": 0.5, "correction_rate.p99": 2,
		"bots_joined.count": 3, "bots_joined.ratio": 1,
		"hits_denied.ratio": math.NaN(), "hits_denied.rate": 0,
	})
}

func TestSpansIncludeTheirStartAndNotTheirEnd(t *testing.T) {
	run := resulttest.Alone(func(b bot) {
		// Out of order, as stamps may be. Each is a bit, so a sum tells which were counted.
		for i, at := range []time.Duration{10*second - 1, 2*second - 1, 2 * second, 10 * second, 4500 * ms, 4500*ms - 1, -second, 3 * second} {
			b.Count(metric.Shots, at, 1<<i)
		}
	})
	run.Warmup = 2 * second
	run.Phases = []result.Span{{Name: "early", From: second, Until: 4500 * ms}, {Name: "late", From: 3 * second, Until: 10 * second}}
	resulttest.WantFigures(t, run.Result(t), map[string]float64{
		"shots.count": 0b10110101, "shots.rate": 0b10110101 / 8.0,
		"shots{phase=early}.count": 0b10100110, "shots{phase=early}.rate": 0b10100110 / 3.5,
		"shots{phase=late,group=home}.count": 0b10110001, "shots{phase=late,group=train}.count": math.NaN(),
	})
}

func TestLostBotsCountInTheWarmUpAndAfterTheEnd(t *testing.T) {
	run := resulttest.Alone(func(b bot) {
		b.CountCause(metric.BotsFailed, second, "full", 1)
		b.CountCause(metric.BotsDropped, 12*second, "silence", 1)
		b.Observe(metric.JoinTime, second, 80)
	})
	run.Warmup, run.Targets = 5*second, []string{"a:1"}
	resulttest.WantFigures(t, run.Result(t), map[string]float64{
		"bots_failed.count": 1, "bots_dropped{group=home}.ratio": 1, "bots_dropped{target=a:1}.count": 1, "join_time.max": 80,
	})
}

func TestABriefVisitIsNoCorrectionRate(t *testing.T) {
	run := resulttest.New()
	run.Bots, run.Play = 2, func(b bot) {
		b.Join(time.Duration(b.Number) * 9900 * ms)
		b.Count(metric.Corrections, 9950*ms, 1)
	}
	resulttest.WantFigures(t, run.Result(t), map[string]float64{"correction_rate.count": 1, "correction_rate.max": 0.1, "corrections.count": 2})
}

func TestWhatIsNotMeasuredIsAbsent(t *testing.T) {
	run := resulttest.New()
	run.Metrics.Standard = []metric.ID{metric.RTT, metric.TickTime, metric.InputsLate}
	r := run.Result(t)
	if got := r.Metrics.Names(); !slices.Equal(got, []string{"rtt", "inputs_late"}) {
		t.Errorf("the metrics are %q", got)
	}
	_, err := rule.For(r).ParseFigure("inputs_late.ratio")
	resulttest.WantError(t, err, `no "ratio"`)
}

func TestSharedSamplesAreInNoGroup(t *testing.T) {
	layout := resulttest.New().Layout(t)
	c := layout.NewCollector()
	c.Bot(0, 0, -1).Connect(0)
	c.Shared().Count(metric.PacketsUp, 0, 7)
	resulttest.WantFigures(t, layout.Result(record.Outcome{}, c), map[string]float64{"packets_up.count": 7, "packets_up{group=home}.count": 0})
}

func TestOpenCausesAreBoundedWhateverTheirOrder(t *testing.T) {
	digests := map[string]bool{}
	for _, stride := range []int{1, 37, 199} {
		r := resulttest.Alone(func(b bot) {
			for i := range 400 {
				n := i * stride % 200
				b.CountCause(metric.PacketsRejected, 0, fmt.Sprintf("%03d\xff%s", n, strings.Repeat("é", 3*n)), 1)
			}
		}).Result(t)
		digests[r.Digest] = true
		causes, sum := resulttest.Saved(t, r).Metrics["packets_rejected"].Causes, int64(0)
		for name, n := range causes {
			sum += n
			if len(name) > 200 {
				t.Errorf("a cause has %d bytes", len(name))
			}
		}
		if len(causes) != 65 || causes["other"] != 400-2*64 || sum != 400 {
			t.Errorf("%d causes add up to %d, with %d under other", len(causes), sum, causes["other"])
		}
	}
	if len(digests) != 1 {
		t.Error("the causes that are kept depend on their order")
	}
}

func TestADriversFaultyMetricsAreRefused(t *testing.T) {
	for want, custom := range map[string][]metric.Definition{
		"lower-case letters":        {{Name: "Kills", Kind: metric.Counter}},
		"another metric has":        {{Name: "rtt", Kind: metric.Counter}},
		"a counter or a gauge":      {{Name: "kills"}},
		"worse when higher":         {{Name: "kills", Kind: metric.Counter, Worse: "up"}},
		"only a counter has":        {{Name: "score", Kind: metric.Distribution, Base: "shots"}},
		"which is not a counter":    {{Name: "kills", Kind: metric.Counter, Base: "rtt"}},
		"which has no causes":       {{Name: "rooms", Kind: metric.Gauge, OpenCauses: true}},
		"other than group":          {{Name: "wait", Kind: metric.Distribution, Label: "phase"}},
		"none of its statistics":    {{Name: "kills", Kind: metric.Counter, Roles: metric.Roles{Gate: "p99"}}},
		"must be worse when higher": {{Name: "kills", Kind: metric.Counter, Roles: metric.Roles{RanksBots: true}}},
		"257 metrics, and the lim":  make([]metric.Definition, 257),
	} {
		_, err := record.NewLayout(record.Spec{Metrics: metric.Set{Custom: custom}})
		resulttest.WantError(t, err, want)
	}
}

func TestRecordingAllocatesNothing(t *testing.T) {
	recorder := resulttest.Elaborate().Layout(t).NewCollector().Bot(0, 0, 0)
	record := func() {
		for i := range 1000 {
			at := time.Duration(i) * 10 * ms
			recorder.Observe(metric.InputQueueDelay, at, float64(i%97))
			recorder.Observe(metric.InputWindow, at, float64(i%9))
			recorder.Count(metric.InputsSent, at, 1)
			recorder.ObserveCause(metric.CorrectionDistance, at, metric.CauseCollision, 0.5)
			recorder.CountCause(metric.Corrections, at, metric.CauseCollision, 1)
		}
	}
	// The first pass, which AllocsPerRun leaves out, makes the buckets.
	if allocs := testing.AllocsPerRun(5, record); allocs > 0 {
		t.Errorf("4,000 samples made %v allocations", allocs)
	}
}

func TestProgressSumsWhatWorkersPublished(t *testing.T) {
	layout := resulttest.New().Layout(t)
	for n := range 2 {
		c := layout.NewCollector()
		b := c.Bot(n, 0, -1)
		b.Connect(second)
		b.Observe(metric.InputQueueDelay, second, float64(10+20*n))
		b.Count(metric.Corrections, 2*second, 3)
		if n == 1 {
			b.Disconnect(2 * second)
			b.Count(metric.BotsDropped, 2*second, 1)
		}
		c.Publish(4 * second)
		b.Count(metric.Corrections, 4*second, 100)
	}
	want := record.Progress{
		Elapsed: 4 * second, Duration: 10 * second, Connected: 1, Dropped: 1, BotSeconds: 4,
		Predicts: true, Corrections: 6, QueueDelay: record.Total{Count: 2, Sum: 40},
	}
	if got := layout.Progress(4 * second); got != want {
		t.Errorf("the progress is %+v, want %+v", got, want)
	}
}

func BenchmarkObserve(b *testing.B) {
	recorder := resulttest.Elaborate().Layout(b).NewCollector().Bot(0, 0, 0)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		recorder.Observe(metric.InputQueueDelay, 3*second, float64(i&63))
	}
}

func BenchmarkCount(b *testing.B) {
	recorder := resulttest.Elaborate().Layout(b).NewCollector().Bot(0, 0, 0)
	b.ReportAllocs()
	for b.Loop() {
		recorder.Count(metric.InputsSent, 3*second, 1)
	}
}

// A profile is laid out several times before it runs, and again for every trial.
func TestALayoutDoesNotGrowWithGroupsTimesPhases(t *testing.T) {
	allocations := func(groups int) float64 {
		run := resulttest.New()
		for i := range 25 {
			run.Phases = append(run.Phases, result.Span{Name: fmt.Sprint(i), Until: time.Second})
		}
		for i := range groups {
			run.Groups = append(run.Groups, fmt.Sprint(i))
		}
		return testing.AllocsPerRun(1, func() { run.Layout(t) })
	}
	if few, many := allocations(0), allocations(100); many > 2*few {
		t.Errorf("100 more groups take %v allocations, against %v", many, few)
	}
}
