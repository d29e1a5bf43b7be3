package testenv

import (
	"runtime"
	"sync"
	"testing"
	"time"
)

// A judged is a test that only notes how it ended.
type judged struct {
	testing.TB
	outcome string
}

func (j *judged) Fatal(...any) {
	j.outcome = "fail"
	runtime.Goexit()
}

func (j *judged) Skipf(string, ...any) {
	j.outcome = "skip"
	runtime.Goexit()
}

func TestOnlyAFailureInAStallIsTriedAgain(t *testing.T) {
	const calm, short, long = disturbingStall - 1, disturbingStall, hopelessStall
	for _, c := range []struct {
		failures int
		// There is a stall for each attempt.
		stalls  []time.Duration
		outcome string
	}{
		{0, []time.Duration{long}, "pass"},
		{1, []time.Duration{calm}, "fail"},
		{2, []time.Duration{short, long, calm}, "pass"},
		{9, []time.Duration{long, calm}, "fail"},
		{9, []time.Duration{long, short, long, long, long}, "fail"},
		{9, []time.Duration{long, long, long, long, long}, "skip"},
	} {
		outer, attempts, cleaned := &judged{t, "pass"}, 0, 0
		test := func(a *Attempt) {
			a.Cleanup(func() { <-a.Context().Done(); cleaned++ })
			attempts++
			if attempts <= c.failures {
				a.Fatal("planted")
			}
		}
		var running sync.WaitGroup
		running.Go(func() {
			undisturbed(outer, test, func(_ testing.TB, do func()) time.Duration {
				do()
				return c.stalls[attempts-1]
			})
		})
		running.Wait()
		if attempts != len(c.stalls) || cleaned != attempts || outer.outcome != c.outcome {
			t.Errorf("%+v: %d attempts, %d cleaned up, and it ends with %s", c, attempts, cleaned, outer.outcome)
		}
	}
}
