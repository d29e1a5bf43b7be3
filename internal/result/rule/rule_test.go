package rule_test

import (
	"math"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

const oddName = `</script><b>&"|=1+1`

func ruleLayout(tb testing.TB) *record.Layout {
	tb.Helper()
	run := resulttest.Elaborate()
	run.Groups = append(run.Groups, oddName, "a, b}", "Zürich", "EU", "eu")
	return run.Layout(tb)
}

var soundRules = []struct {
	text, figure string
	op           rule.Op
	limit        float64
}{
	{"input_queue_delay.p99 < 100ms", "input_queue_delay.p99", "<", 100},
	{"  Input-Queue-Delay.P99<=0.25 s ", "input_queue_delay.p99", "<=", 250},
	{"rtt.p(99.9) ≤ 4 ticks", "rtt.p999", "<=", 66.667},
	{"rtt.avg > 500us", "rtt.mean", ">", 0.5},
	{"rtt.med != 0", "rtt.p50", "!=", 0},
	{"rtt.max < 80\u00a0ms", "rtt.max", "<", 80},
	{"rtt.count >= 1e3", "rtt.count", ">=", 1000},
	{"corrections{ phase = calm, group:train }.rate < 0.5", "corrections{group=train,phase=calm}.rate", "<", 0.5},
	{"corrections{cause=Repeated-Input}.rate < 30/min", "corrections{cause=repeated_input}.rate", "<", 0.5},
	{"corrections{}.ratio < 2 %", "corrections.ratio", "<", 0.02},
	{"bots_failed.ratio == .02", "bots_failed.ratio", "==", 0.02},
	{"bots_failed{cause='server is full'}.count == 0", "bots_failed{cause=server is full}.count", "==", 0},
	{"correction_rate.p99 < 2/s", "correction_rate.p99", "<", 2},
	{"correction_distance.max < 30cm", "correction_distance.max", "<", 0.3},
	{"dilation.max <= 5%", "dilation.max", "<=", 5},
	{"input_queue_depth.mean < 3", "input_queue_depth.mean", "<", 3},
	{"snapshot_size.max <= 1.2kB", "snapshot_size.max", "<=", 1200},
	{"bytes_down.rate < 8kB/s", "bytes_down.rate", "<", 8000},
	{"bytes_down.rate < 64kbit/s", "bytes_down.rate", "<", 8000},
	{"bytes_up.count < 1MiB", "bytes_up.count", "<", 1 << 20},
	{"score.p50 > 10 points", "score.p50", ">", 10},
	{"rtt{target=[::1]:7777}.p99 < 1s", "rtt{target=[::1]:7777}.p99", "<", 1000},
	{"shots{group=" + oddName + "}.count > 0", `shots{group="</script><b>&\"|=1+1"}.count`, ">", 0},
	{`shots{group="a, b}"}.count > 0`, `shots{group="a, b}"}.count`, ">", 0},
	{"shots{group=Zürich}.count > 0", "shots{group=Zürich}.count", ">", 0},
	{"shots{group=eu}.count > 0", "shots{group=eu}.count", ">", 0},
}

func TestRulesAreReadAsPeopleWriteThem(t *testing.T) {
	layout := ruleLayout(t)
	for _, want := range soundRules {
		got, err := layout.ParseRule(want.text)
		if err != nil {
			t.Error(err)
		} else if got.Figure.String() != want.figure || got.Op != want.op || math.Abs(got.Limit-want.limit) > 1e-12 {
			t.Errorf("%q was read as %s %s %v", want.text, got.Figure, got.Op, got.Limit)
		}
	}
}

var faultyRules = map[string]string{
	"":                                        "must begin with a metric",
	"input_queue_dealy.p99 < 1ms":             `did you mean "input_queue_delay"?`,
	"http_req_duration.p99 < 1ms":             "loadbot list metrics",
	"tick_time.p99 < 1ms":                     "not measured on the virtual clock",
	"rtt < 1ms":                               "needs a statistic after a dot",
	"rtt.p98 < 1ms":                           `no "p98": choose from count, min`,
	"rtt.rate < 1":                            `distribution with no "rate"`,
	"corrections.p99 < 1":                     "write correction_rate.p99",
	"resyncs.ratio < 1%":                      `no "ratio"`,
	"bots_failed.rate < 0.01":                 "write bots_failed.ratio",
	"inputs_late.rate < 2%":                   "write inputs_late.ratio",
	"resyncs.rate < 2%":                       "leave out the %",
	"inputs_late.ratio < 2":                   "did you mean 2%?",
	"rtt.p99 < 100":                           "write 100ms or 100s",
	"dilation.max < 0.05":                     "needs a unit",
	"correction_distance.max < 3":             "write 3m",
	"rtt.p99 < 1,5ms":                         "the comma",
	"rtt.p99 < -1ms":                          "no figure is negative",
	"rtt.p99 < NaN":                           "followed by a number",
	"shots.count < 1e999":                     "too large",
	"shots.count < 5ms":                       `"ms" is not a unit of shots.count`,
	"rtt.p99 < 5%":                            `"5%"`,
	"rtt.p99":                                 "put the rule in quotes",
	"rtt.p99 = 1ms":                           "did you mean ==?",
	"rtt.p99 =< 1ms":                          "did you mean <=?",
	"rtt.p99 << 1ms":                          "not a comparison",
	"rtt.p99 < 9ms && rtt.p50 < 1ms":          "write a rule for each",
	"rtt.p99{group=home} < 1ms":               "selectors go before the statistic",
	"rtt{group=trian}.p99 < 1ms":              `did you mean "train"?`,
	"rtt{phase=clam}.p99 < 1ms":               `unknown phase "clam"`,
	"rtt{gruop=home}.p99 < 1ms":               `unknown selector "gruop"`,
	"rtt{group=home,group=train}.p99 < 1ms":   "selects group twice",
	"rtt{group=home.p99 < 1ms":                "no closing brace",
	`rtt{group="home}.p99 < 1ms`:              "no closing quote",
	"rtt{group=}.p99 < 1ms":                   "has no value",
	"rtt{home}.p99 < 1ms":                     "selectors are written",
	"rtt{cause=x}.p99 < 1ms":                  "not split by cause",
	"corrections{cause=colision}.count < 1":   `did you mean "collision"?`,
	"rtt{target=10.0.0.2:7777}.p99 < 1ms":     "unknown target",
	"rewind{target=[::1]:7777}.p99 < 1ms":     "not kept for each target",
	"rtt{target=[::1]:7777,group=eu}.max < 0": "not split further",
	strings.Repeat("rtt", 400):                "limit of 1024 bytes",
}

func TestFaultyRulesAreRefusedWithARemedy(t *testing.T) {
	layout := ruleLayout(t)
	for text, want := range faultyRules {
		_, err := layout.ParseRule(text)
		resulttest.WantError(t, err, want)
	}
	_, err := layout.ParseFigure("rtt.p99 < 1ms")
	resulttest.WantError(t, err, "write rtt.p99 alone")

	bare := resulttest.New()
	bare.Metrics.Standard = bare.Metrics.Standard[:1]
	_, err = bare.Layout(t).ParseRule("corrections.rate < 1")
	resulttest.WantError(t, err, "not measured in this run")
	_, err = bare.Layout(t).ParseRule("input_queue_delay{phase=calm}.p99 < 1ms")
	resulttest.WantError(t, err, "has no phases")
}

func TestComparisonsAtAndAroundTheLimit(t *testing.T) {
	layout := ruleLayout(t)
	for op, want := range map[string][3]bool{
		"<": {true, false, false}, "<=": {true, true, false}, ">": {false, false, true},
		">=": {false, true, true}, "==": {false, true, false}, "!=": {true, false, true},
	} {
		// 57 × 0.01 and 57 / 100 are different floats.
		rule, err := layout.ParseRule("inputs_late.ratio " + op + " 57%")
		if err != nil {
			t.Fatal(err)
		}
		if got := [3]bool{rule.Holds(0.569999999), rule.Holds(0.57), rule.Holds(0.570000001)}; got != want {
			t.Errorf("%s gives %v below, at and above the limit, want %v", op, got, want)
		}
	}
}

func FuzzRule(f *testing.F) {
	for _, rule := range soundRules {
		f.Add(rule.text)
	}
	for text := range faultyRules {
		f.Add(text)
	}
	layout := ruleLayout(f)
	f.Fuzz(func(t *testing.T, text string) {
		rule, err := layout.ParseRule(text)
		if err != nil {
			return
		}
		if !(rule.Limit >= 0) || math.IsInf(rule.Limit, 0) {
			t.Fatalf("the limit is %v", rule.Limit)
		}
		// A shard saves the text, and the merge reads it again.
		if again, err := layout.ParseRule(rule.Text); err != nil || again != rule {
			t.Fatalf("%+v was read again as %+v: %v", rule, again, err)
		}
		// Escapes may take the proper spelling past the limit of length.
		if written := rule.Figure.String(); len(written) <= 1024 {
			if again, err := layout.ParseFigure(written); err != nil || again != rule.Figure {
				t.Fatalf("%s was read again as %s: %v", written, again, err)
			}
		}
	})
}

func TestQuantitiesReadWell(t *testing.T) {
	for want, got := range map[string]string{
		"41.7 ms": result.Quantity(41.666, "ms"), "0.52%": result.Quantity(0.0052, result.Share), "12,480": units.Number(12480.4),
		"1,000": units.Number(999.6), "0.000123/s": result.Quantity(0.0001234, "/s"), "-1,234,567": units.Number(-1234567), "0 m": result.Quantity(0, "m"),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
