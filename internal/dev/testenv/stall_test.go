package testenv

import (
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
)

// A judged is a test that only notes whether it failed.
type judged struct {
	testing.TB
	failed bool
}

func (j *judged) Fatal(...any) {
	j.failed = true
	runtime.Goexit()
}

func TestOnlyADisturbedFailureIsTriedAgain(t *testing.T) {
	for _, c := range []struct {
		failures, attempts int
		disturbed, failed  bool
	}{{0, 1, true, false}, {1, 1, false, true}, {2, 3, true, false}, {99, attemptsMax, true, true}} {
		synctest.Test(t, func(t *testing.T) { // In a bubble nothing stalls.
			outer, attempts, cleaned := &judged{TB: t}, 0, 0
			var running sync.WaitGroup
			running.Go(func() {
				Undisturbed(outer, func(a *Attempt) {
					a.Cleanup(func() { <-a.Context().Done(); cleaned++ })
					if attempts++; attempts <= c.failures {
						a.Disturbed = c.disturbed
						a.Fatal("planted")
					}
				})
			})
			if running.Wait(); attempts != c.attempts || cleaned != attempts || outer.failed != c.failed {
				t.Errorf("%+v: %d attempts, %d cleaned up, and failed is %t", c, attempts, cleaned, outer.failed)
			}
		})
	}
}
