package record_test

import (
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/resulttest"
)

func TestAServerThatWaitsForAFrozenClientIsNotNamed(t *testing.T) {
	frozen := blame.Span{Party: blame.Client, Interval: blame.Interval{From: 2 * second, Until: 3 * second}, Text: "the client stopped sending"}
	for name, c := range map[string]struct {
		from, until time.Duration
		want        string
	}{
		"in lockstep":            {2040 * ms, 3040 * ms, blame.WaitedFor},
		"the server stops first": {1700 * ms, 3040 * ms, blame.FellSilent},
		"it stops much later":    {2600 * ms, 3040 * ms, blame.FellSilent},
		"it stays silent":        {2040 * ms, 4 * second, blame.FellSilent},
		"it goes on sooner":      {2040 * ms, 2500 * ms, blame.FellSilent},
	} {
		silent := blame.Span{Party: blame.Server, Interval: blame.Interval{From: c.from, Until: c.until}, Text: blame.FellSilent}
		run := resulttest.Alone(func(b bot) { b.CountCause(metric.TicksMissing, 2*second, metric.CauseServer, 60) })
		run.Edit = func(o *record.Outcome) {
			o.Blame = []result.Blame{result.NewBlame(frozen, 1), result.NewBlame(silent, 1)}
		}
		r := run.Result(t)
		if r.Verdict != result.Fail || !strings.Contains(r.Reasons[0].Text, c.want) || r.Blames(blame.Server) != (c.want == blame.FellSilent) {
			t.Errorf("%s: %s for %q, with the blame %v", name, r.Verdict, r.Reasons, r.Blame)
		}
	}
}
