package testenv

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/chans"
)

const (
	// disturbingStall is more than a test of the real clock is written to bear.
	disturbingStall = 100 * time.Millisecond
	attemptsMax     = 5
)

// Undisturbed runs a test of the real clock, and runs it again if it failed
// while the machine held it up. Any other failure stands. So does the last
// attempt's, unless it was both Disturbed and seen to stand still: then the test is skipped.
func Undisturbed(tb testing.TB, test func(*Attempt)) {
	tb.Helper()
	for n := 1; ; n++ {
		a := &Attempt{TB: tb}
		stall := longestStall(func() { a.run(test) })
		switch stalled := stall >= disturbingStall; {
		case !a.Failed():
			return
		case n < attemptsMax && (stalled || a.Disturbed):
			tb.Logf("attempt %d was held up, and failed: %q", n, a.failures)
		case stalled && a.Disturbed:
			tb.Skipf("this machine is too busy: it stood still for %v, and the test failed: %q", stall, a.failures)
		default:
			tb.Fatal(strings.Join(a.failures, "\n"))
		}
	}
}

// longestStall is the longest wait for a goroutine that wants to run often, while do lasts.
func longestStall(do func()) time.Duration {
	done, found, last := make(chan struct{}), make(chan time.Duration, 1), time.Now()
	go func() {
		var longest time.Duration
		for ended := false; !ended; {
			ended = chans.ClosesWithin(done, disturbingStall/10)
			now := time.Now()
			longest, last = max(longest, now.Sub(last)), now
		}
		found <- longest
	}()
	func() {
		defer close(done) // A test that skips does not return.
		do()
	}()
	return <-found
}

// An Attempt is a testing.TB with failures, a context and clean-ups of its own.
// Only its own goroutine may call Fatal and Cleanup.
type Attempt struct {
	testing.TB
	// Disturbed is for the test to set, if another process was held up.
	Disturbed bool

	ctx      context.Context
	cleanups []func()
	mu       sync.Mutex
	failures []string
}

func (a *Attempt) run(test func(*Attempt)) {
	ctx, cancel := context.WithCancel(a.TB.Context())
	a.ctx = ctx
	defer func() {
		if cause := recover(); cause != nil && cause != a {
			panic(cause)
		}
		cancel()
		for _, cleanup := range slices.Backward(a.cleanups) {
			cleanup()
		}
	}()
	test(a)
}

// Context ends with the attempt.
func (a *Attempt) Context() context.Context { return a.ctx }

// Cleanup has f called when the attempt ends.
func (a *Attempt) Cleanup(f func()) { a.cleanups = append(a.cleanups, f) }

// Failed reports whether this attempt has.
func (a *Attempt) Failed() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.failures) > 0
}

// Error fails the attempt.
func (a *Attempt) Error(args ...any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.failures = append(a.failures, fmt.Sprint(args...))
}

// Errorf fails the attempt.
func (a *Attempt) Errorf(format string, args ...any) { a.Error(fmt.Sprintf(format, args...)) }

// Fatal fails the attempt, and ends it.
func (a *Attempt) Fatal(args ...any) {
	a.Error(args...)
	panic(a)
}

// Fatalf fails the attempt, and ends it.
func (a *Attempt) Fatalf(format string, args ...any) { a.Fatal(fmt.Sprintf(format, args...)) }
