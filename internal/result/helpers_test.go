package result_test

import (
	"bytes"
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

type bot = resulttest.Bot

const (
	ms     = time.Millisecond
	second = time.Second
)

// alone returns a run of one bot, which is connected throughout.
func alone(play func(bot)) resulttest.Run {
	run := resulttest.New()
	run.Bots, run.Play = 1, func(b bot) { b.Join(0); play(b) }
	return run
}

// elaborate returns a run with every way of splitting figures.
func elaborate() resulttest.Run {
	run := resulttest.New()
	run.Bots, run.Warmup, run.Targets = 13, second, []string{"10.0.0.1:7777", "[::1]:7777"}
	run.Phases = []result.Span{{Name: "storm", From: 2 * second, Until: 5500 * ms}, {Name: "calm", From: 5 * second, Until: 10 * second}}
	run.Rules = []string{"input_queue_delay.p99 < 100ms", "corrections{group=train,phase=calm}.rate < 5"}
	run.Metrics.Custom = []metric.Definition{
		{Name: "score", Kind: metric.Distribution, Unit: "points", Whole: true},
		{Name: "kills", Kind: metric.Counter, Base: "shots", OpenCauses: true},
	}
	run.Play = func(b bot) {
		resulttest.Typical(b)
		b.Observe(metric.Custom(0), 3*second, float64(b.IntN(5000)))
		b.CountCause(metric.Custom(1), 6*second, []string{"rail", "rocket"}[b.IntN(2)], 1)
	}
	return run
}

// wantFigures checks figures to within rounding. NaN stands for no samples.
func wantFigures(t *testing.T, r *result.Result, want map[string]float64) {
	t.Helper()
	for text, value := range want {
		f, err := rule.For(r).ParseFigure(text)
		if err != nil {
			t.Fatal(err)
		}
		got, ok := r.Lookup(f)
		if ok == math.IsNaN(value) || ok && !(math.Abs(got-value) <= 1e-9*math.Abs(value)) {
			t.Errorf("%s is %v (has samples: %v), want %v", text, got, ok, value)
		}
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error: %v\nwant one that says: %s", err, want)
	}
}

func encode(tb testing.TB, r *result.Result) []byte {
	tb.Helper()
	data, err := json.Marshal(r)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func decode(data []byte) ([]*result.Result, error) {
	return result.Decode(bytes.NewReader(data), "r.json")
}

// saved returns r as another process would read it.
func saved(tb testing.TB, r *result.Result) *result.Result {
	tb.Helper()
	results, err := decode(encode(tb, r))
	if err != nil {
		tb.Fatal(err)
	}
	return results[0]
}

// wantSame shows where two documents first differ.
func wantSame(t *testing.T, got, want *result.Result) {
	t.Helper()
	a, b := encode(t, got), encode(t, want)
	if bytes.Equal(a, b) {
		return
	}
	i := 0
	for i < min(len(a), len(b)) && a[i] == b[i] {
		i++
	}
	near := func(data []byte) []byte { return data[max(i-80, 0):min(i+80, len(data))] }
	t.Errorf("the results differ at byte %d:\n got …%s\nwant …%s", i, near(a), near(b))
}
