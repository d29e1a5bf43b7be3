package run

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

const briefly = "bots: 14\nduration: 600ms\njoin: {over: 100ms}\n"

func TestEachTransportCarriesARealRun(t *testing.T) {
	for _, transport := range []string{"direct", "vnet", "udp"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			testenv.Undisturbed(t, func(t *testenv.Attempt) {
				game := &echo{}
				var last record.Progress
				res := ran(t, prepared(t, game, realEcho+briefly+"network: {rtt: 40ms}\ntransport: "+transport, "late_frames_allowed=25%"),
					Options{Progress: func(p record.Progress) { last = p }})
				expectVerdict(t, res, result.Pass, "")
				// A packet goes in the slot nearest to its time, so it may be a slot early.
				expect(t, res, "bots_joined.count == 14", "rtt.min >= 39ms", "packets_dropped.count == 0", "bot_frames.count > 0")
				if res.Digest != "" || last.Elapsed == 0 || game.openMatches.Load() != 0 || game.seated.Load() != 0 {
					t.Errorf("digest %q, last progress at %v, %d matches open, %d players seated",
						res.Digest, last.Elapsed, game.openMatches.Load(), game.seated.Load())
				}
			})
		})
	}
}

// In a bubble the real clock is a fake one, so only a planted sleep makes a frame late.
func TestAnOverloadedTesterIsInvalid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// A tick has time for 4 such frames at most.
		game := &echo{frame: func(int, time.Duration) { time.Sleep(4 * time.Millisecond) }}
		res := ran(t, prepared(t, game, realEcho+briefly+"thresholds: [rtt.max < 1ms]", "late_frames_allowed=10%"), Options{})
		expectVerdict(t, res, result.Invalid, "this machine could carry about")
		if n := res.Run.CanCarry; n < 1 || n > 4 {
			t.Errorf("the machine is said to carry %d bots, want 1 to 4", n)
		}
	})
}

// stalling stands still for 300 ms in its first frame from then on.
func stalling(from time.Duration) *echo {
	var stalled atomic.Bool
	return &echo{frame: func(_ int, now time.Duration) {
		if now >= from && !stalled.Swap(true) {
			time.Sleep(300 * time.Millisecond)
		}
	}}
}

func TestAStallCannotHideItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		game := stalling(200 * time.Millisecond)
		res := ran(t, prepared(t, game, realEcho+briefly+"network: perfect\nthresholds: [rtt.count == 0]", "duration=1s"), Options{})
		expectVerdict(t, res, result.Invalid, "the tester may be to blame")
		// Each of the 14 bots missed some 17 frames, and not just one.
		expect(t, res, "bot_lateness.max > 250ms", "frames_late.count > 150")
	})
}

func TestAStallInTheWarmupCastsDoubtToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		res := ran(t, prepared(t, stalling(0), realEcho+briefly+"warmup: 500ms"), Options{})
		if stall := time.Duration(res.LongestStall()); stall < 250*time.Millisecond {
			t.Errorf("the longest stall is %v, want about 300ms", stall)
		}
	})
}

func TestBotsUseEveryCoreBesideTheEmbeddedServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// These frames are the work of a core and a half.
		game := &echo{frame: func(int, time.Duration) { time.Sleep(125 * time.Microsecond) }}
		res := ran(t, prepared(t, game, realEcho+briefly, "bots=192"), Options{Workers: 2})
		expect(t, res, "bot_frames.count > 0", "frames_late.count == 0")
	})
}

func TestASlowTickHoldsUpNoBot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The tick lasts until a bot has run again, which one goroutine for both could never see.
		frames := make(chan struct{})
		var once sync.Once
		game := &echo{
			frame: func(int, time.Duration) {
				select {
				case frames <- struct{}{}:
				default:
				}
			},
			tick: func(time.Duration) {
				once.Do(func() {
					select {
					case <-frames:
					case <-time.After(time.Minute):
						t.Error("no bot ran during the tick")
					}
				})
			},
		}
		ran(t, prepared(t, game, realEcho+briefly), Options{Workers: 1})
	})
}

func TestAStoppedRealRunSaysGoodbye(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		game := &echo{}
		res := ranUntil(ctx, t, prepared(t, game, realEcho+briefly+"network: perfect", "duration=1h"), Options{
			Progress: func(p record.Progress) {
				if p.Connected == 14 {
					stop()
				}
			},
		})
		expectVerdict(t, res, result.Invalid, "was stopped after")
		expect(t, res, "bots_joined.count == 14", "bots_dropped.count == 0", "rtt.count > 0")
		if n := game.seated.Load(); n != 0 || !res.Partial {
			t.Errorf("%d players are still seated and partial is %t", n, res.Partial)
		}
	})
}

func TestStartAt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		test := prepared(t, &echo{}, realEcho+"bots: 1\nduration: 100ms\njoin: {over: 0s}")
		soon := time.Now().Add(300 * time.Millisecond)
		if started := ran(t, test, Options{StartAt: soon}).Run.Started; started.Before(soon) {
			t.Errorf("the run started %v early", soon.Sub(started))
		}

		var warned []string
		res := ran(t, test, Options{StartAt: time.Now().Add(-time.Minute), Warn: func(w string) { warned = append(warned, w) }})
		if len(warned) != 1 || !strings.Contains(warned[0], "started 1m") || !slices.Contains(res.Warnings, warned[0]) {
			t.Errorf("a late start warned %q, and the result holds %q", warned, res.Warnings)
		}

		ctx, stop := context.WithCancel(t.Context())
		stop()
		if res := ranUntil(ctx, t, test, Options{StartAt: time.Now().Add(time.Hour)}); !res.Partial {
			t.Error("a run that was stopped while it waited is not partial")
		}
	})
}
