package run

import (
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// paused plays 8 s in which the tester stands still for 75 ms, in a bubble where nothing else delays it.
func paused(t *testing.T, rules string) (res *result.Result) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var done atomic.Bool
		game := &echo{frame: func(_ int, now time.Duration) {
			if now >= 4*time.Second && !done.Swap(true) {
				time.Sleep(75 * time.Millisecond)
			}
		}}
		res = ran(t, prepared(t, game, "driver: echo\nbehaviour: idle\nbots: 4\nduration: 8s\nnetwork: {rtt: 40ms}\nthresholds: "+rules), Options{})
	})
	return res
}

func TestTheFiguresLeaveOutTheTestersStall(t *testing.T) {
	res := paused(t, "[client_gap.max < 200ms]")
	expectVerdict(t, res, result.Pass, "")
	calm, err := rule.Value(res, "client_gap.max")
	if whole := value(t, res, "client_gap.max"); err != nil || calm > 20 || whole < 75 || *res.Thresholds[0].Value != calm {
		t.Errorf("the longest gap is %v ms, and %v with what is left out; the rule shows %v: %v", calm, whole, *res.Thresholds[0].Value, err)
	}
	if rate, _ := rule.Value(res, "inputs_sent.rate"); math.Abs(rate-60) > 1 {
		t.Errorf("inputs_sent.rate is %v, want 60: the time must be left out with the samples", rate)
	}
	if share := res.LeftOutShare(); share < 0.03 || share > 0.06 || !strings.Contains(strings.Join(res.Warnings, "\n"), "the figures leave out") {
		t.Errorf("%v is left out, and the warnings are %q", share, res.Warnings)
	}
	if len(res.Blame) != 1 || res.Blame[0].Party != blame.Tester || res.Blame[0].Bots != 4 {
		t.Errorf("the blame is %+v, want one span of the tester's", res.Blame)
	}
}

func TestTheTestersStallNeitherFailsNorPassesARule(t *testing.T) {
	expectVerdict(t, paused(t, "[client_gap.max < 30ms]"), result.Invalid, "the tester may be to blame")
	expectVerdict(t, paused(t, "['client_gap{window=1s}.max < 30ms']"), result.Invalid, "the tester may be to blame")
	expectVerdict(t, paused(t, "[client_gap.max < 30ms, rtt.min < 10ms]"), result.Fail, "rtt.min < 10ms was broken")
}

func TestNothingIsLeftOutIfAnyLatenessIsAllowed(t *testing.T) {
	if res := paused(t, "[]\nlate_frames_allowed: 100%"); res.LeftOut != nil || !res.Blames(blame.Tester) {
		t.Errorf("%v is left out, and the blame is %+v", res.LeftOutShare(), res.Blame)
	}
}
