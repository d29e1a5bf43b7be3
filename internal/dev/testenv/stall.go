package testenv

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	// disturbingStall can make a frame late, and hopelessStall is more than any test of the real clock is written to bear.
	disturbingStall, hopelessStall = 10 * time.Millisecond, 100 * time.Millisecond
	attemptsMax                    = 5
)

// Undisturbed runs a test of the real clock, and runs it again if it failed
// while the machine stalled. Any other failure stands. So does the last
// attempt's, unless the machine stood still for long in every one: then the
// test is skipped, which CI takes for a failure too.
//
// Another process watches for stalls, so that no fault of loadbot's can pass for one.
func Undisturbed(tb testing.TB, test func(*Attempt)) {
	tb.Helper()
	undisturbed(tb, test, longestStall)
}

func undisturbed(tb testing.TB, test func(*Attempt), measure func(testing.TB, func()) time.Duration) {
	tb.Helper()
	for n, hopeless := 1, true; ; n++ {
		a := &Attempt{TB: tb}
		stall := measure(tb, func() { a.run(test) })
		hopeless = hopeless && stall >= hopelessStall
		switch {
		case !a.Failed():
			return
		case n < attemptsMax && stall >= disturbingStall:
			tb.Logf("attempt %d met a stall of %v, and failed: %q", n, stall, a.failures)
		case hopeless:
			tb.Skipf("this machine is too busy: it stood still for %v, and the test failed: %q", stall, a.failures)
		default:
			tb.Fatal(strings.Join(a.failures, "\n"))
		}
	}
}

// An Attempt is a testing.TB with failures, a context and clean-ups of its own.
// Only its own goroutine may call Fatal and Cleanup.
type Attempt struct {
	testing.TB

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
