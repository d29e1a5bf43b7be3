package rule_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

var rejected, frameTime, pops = metric.Custom(0), metric.Custom(1), metric.Custom(2)

// ofProgram is a run of two bots with a program's metrics and evidence.
func ofProgram(e result.Evidence, play func(bot), rules ...string) resulttest.Run {
	run := resulttest.Alone(play)
	run.Bots, run.Rules, run.Warmup = 2, rules, second
	run.Metrics.Custom = []metric.Definition{
		{Name: result.SamplesRejected, Kind: metric.Counter},
		{Name: "frame_time", Kind: metric.Distribution, Unit: metric.Milliseconds},
		{Name: "pops", Kind: metric.Counter, OpenCauses: true},
	}
	run.Edit = func(o *record.Outcome) { o.Run.Evidence = e }
	return run
}

func TestARuleHoldsOnlyOnEvidence(t *testing.T) {
	const pass, broken = "", "was broken"
	unmatched := result.Evidence{Unmeasured: []string{"corrections"}, Unmatched: []string{"corrections"}}
	spoilt := result.Evidence{Rejected: []string{"pops"}}
	reject := func(b bot) { b.Count(rejected, 2*second, 1) }
	pop := func(cause string) func(bot) { return func(b bot) { b.CountCause(pops, 2*second, cause, 1) } }
	frame := func(ms float64) func(bot) { return func(b bot) { b.Observe(frameTime, 2*second, ms) } }
	for _, c := range []struct {
		rules    string
		evidence result.Evidence
		play     func(bot)
		reason   string
	}{
		{"corrections.rate < 1", unmatched, pop(""), "may_be_zero: [corrections]"},
		{"correction_rate.p99 < 1", unmatched, pop(""), "may_be_zero: [corrections]"},
		{"pops.count < 9", unmatched, pop(""), pass},
		{"pops.count == 0", spoilt, reject, "samples of pops were rejected"},
		{"pops.count == 0; samples_rejected.count < 3", spoilt, reject, pass},
		{"pops.count == 0", spoilt, func(b bot) { b.Count(rejected, 0, 1) }, pass},
		{"pops.count == 0", spoilt, func(b bot) { reject(b); pop("")(b) }, broken},
		{"corrections.count == 0", spoilt, reject, pass},
		{"pops.count < 9", result.Evidence{Incomplete: map[string]string{"pops": "it held them back"}}, pop(""), "it held them back"},
		{"pops{cause=ragdoll}.count == 0", result.Evidence{}, pop("Ragdoll"), `"Ragdoll"`},
		{"pops{cause=ragdoll}.count == 0", result.Evidence{}, pop(""), "no sample of pops has a cause"},
		{"pops{cause=ragdoll}.count == 0", result.Evidence{}, pop("lag"), pass},
		{"frame_time.p99 < 5ms", result.Evidence{OwnClock: true}, frame(0.001), "use --clock real"},
		{"frame_time{window=2s}.max < 5ms", result.Evidence{OwnClock: true}, frame(0), "use --clock real"},
		{"frame_time.p99 < 5ms", result.Evidence{OwnClock: true}, frame(1), pass},
		{"frame_time.p99 < 5ms", result.Evidence{}, frame(0), pass},
	} {
		want := map[string]result.Verdict{pass: result.Pass, broken: result.Fail}[c.reason]
		if want == "" {
			want = result.Invalid
		}
		run := ofProgram(c.evidence, c.play, strings.Split(c.rules, "; ")...)
		shards := run.Shards(t, 2)
		merged, err := result.Merge([]*result.Result{resulttest.Saved(t, shards[0]), resulttest.Saved(t, shards[1])}, rule.Judge)
		if err != nil {
			t.Fatal(err)
		}
		pooled, err := result.Pool([]*result.Result{run.Result(t)}, rule.Judge)
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range []*result.Result{run.Result(t), merged, pooled} {
			if r.Verdict != want || !strings.Contains(fmt.Sprint(r.Reasons), c.reason) {
				t.Errorf("%s: got %s for %q, want %s for %q", c.rules, r.Verdict, r.Reasons, want, c.reason)
			}
		}
	}
}

func TestASelectorCannotPassOverSamplesOfNoGroupOrTarget(t *testing.T) {
	for text, want := range map[string]result.Verdict{
		"corrections{group=home}.count == 0":                 result.Invalid,
		"corrections{target=10.0.0.1:1}.count == 0":          result.Invalid,
		"corrections{group=home,cause=respawn}.count == 0":   result.Pass,
		"corrections{group=home,cause=collision}.count == 0": result.Invalid,
	} {
		run := resulttest.New()
		run.Targets = []string{"10.0.0.1:1"}
		run.Thresholds = []record.Threshold{{Rule: text}}
		layout := run.Layout(t)
		c := layout.NewCollector()
		c.Bot(0, 0, 0).Connect(0)
		c.Shared().CountCause(metric.Corrections, 0, metric.CauseCollision, 1)
		if r := layout.Result(record.Outcome{}, c); r.Verdict != want {
			t.Errorf("%s: got %s for %q", text, r.Verdict, r.Reasons)
		}
	}
}

func TestAPoolKeepsEachSeedsOwnChecksAndSharesItsEvidence(t *testing.T) {
	silent := func(names ...string) result.Evidence { return result.Evidence{Unmeasured: names, Unmatched: names} }
	for name, c := range map[string]struct {
		// The first of 20 seeds is the odd one.
		odd, others result.Evidence
		missing     int
		want        result.Verdict
	}{
		"one seed matches":           {others: silent("pops"), want: result.Pass},
		"none does":                  {odd: silent("pops"), others: silent("pops"), want: result.Invalid},
		"one does, in another group": {odd: silent("pops{group=home}"), others: silent("pops"), want: result.Invalid},
		"one seed misses ticks":      {missing: 30, want: result.Fail},
	} {
		var runs []*result.Result
		for seed := range 20 {
			evidence, missing := c.others, 0
			if seed == 0 {
				evidence, missing = c.odd, c.missing
			}
			run := ofProgram(evidence, func(b bot) { b.CountCause(metric.TicksMissing, 2*second, metric.CauseServer, missing) }, "pops{group=home}.count == 0")
			run.Seed = uint64(seed)
			runs = append(runs, run.Result(t))
		}
		if r, err := result.Pool(runs, rule.Judge); err != nil || r.Verdict != c.want {
			t.Errorf("%s: got %s for %q, and %v", name, r.Verdict, r.Reasons, err)
		}
	}
}
