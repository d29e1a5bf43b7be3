package record_test

import (
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
)

func TestFiguresBeginWithEachServersMatch(t *testing.T) {
	run := resulttest.New()
	run.Bots, run.Targets, run.Kickoffs = 2, []string{"a", "b"}, make([]record.Kickoff, 2)
	run.Phases = []result.Span{{Name: "start", Until: 2 * time.Second}}
	run.Rules = []string{"rtt{window=2s}.max < 1s", "corrections{window=2s}.rate < 9"}
	run.Play = func(b resulttest.Bot) {
		b.Join(0)
		began := time.Duration(2+4*b.Number) * time.Second
		for at := time.Duration(0); at < b.Duration; at += time.Second {
			if at == began {
				run.Kickoffs[b.Number].Set(at)
			}
			rtt, corrections := 50.0, 1
			if at < began {
				rtt, corrections = 5000, 100
			}
			b.Observe(metric.RTT, at, rtt)
			b.Count(metric.Corrections, at, corrections)
		}
		b.Observe(metric.RTT, began-1, 5000) // It is told late.
	}
	r := run.Result(t)
	resulttest.WantFigures(t, r, map[string]float64{
		"rtt.max": 50, "rtt.count": 12, "rtt{target=b}.count": 4, "rtt{group=home}.count": 8, "rtt{window=2s}.max": 50,
		"corrections.rate": 1, "corrections{target=b}.rate": 1, "correction_rate.max": 1,
		"bots_joined.count": 2, "bots_joined{target=b}.count": 1, "rtt{phase=start}.max": 5000,
	})
	if r.Verdict != result.Pass || r.Timeline[0].Metrics.Count("corrections") != 200 {
		t.Errorf("the verdict is %s for %q, and the timeline begins with %+v", r.Verdict, r.Reasons, r.Timeline[0])
	}
}
