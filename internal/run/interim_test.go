package run

import (
	"bytes"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/result"
)

// keeping has a run put its interim results in a list.
func keeping(list *[]*result.Result) func(*Interim) {
	return func(i *Interim) { *list = append(*list, i.Result) }
}

func TestInterimResultsLeaveAVirtualRunAsItIs(t *testing.T) {
	test := prepared(t, arena(), crowd, `thresholds=["rtt{window=1s}.p99 < 1s"]`)
	want := ran(t, test, Options{Workers: 1})
	synctest.Test(t, func(t *testing.T) {
		var interims []*result.Result
		// With each taking a second, one is due after every round.
		got := ran(t, test, Options{Workers: 2, Interim: []func(*Interim){keeping(&interims), func(*Interim) { time.Sleep(time.Second) }}})
		if simulated(t, got) != simulated(t, want) || !slices.Equal(got.Blame, want.Blame) {
			t.Errorf("the result has changed: %v", result.FirstDifference(want, got))
		}
		if len(interims) < 3 {
			t.Fatalf("there were %d interim results", len(interims))
		}
		for _, r := range interims {
			expectVerdict(t, r, result.Invalid, "this is a checkpoint")
			whole := r.Run.Elapsed - r.Run.Elapsed%result.Seconds(time.Second)
			if int(whole.Float()) > len(r.Timeline) || r.Run.Elapsed > 0 && r.Timeline[0].BotMicroseconds != want.Timeline[0].BotMicroseconds {
				t.Errorf("at %s, the timeline is not the start of the run's", r.Run.Elapsed)
			}
		}
	})
}

func TestInterimResultsFollowARealRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const profile = realEcho + `
bots: 4
duration: 6s
join: {over: 0s}
network: {rtt: 20ms, events: [{from: 3s, until: 6s, rtt: 200ms}]}
thresholds: [rtt.max < 100ms]`
		var interims []*result.Result
		ran(t, prepared(t, &echo{}, profile), Options{Interim: []func(*Interim){keeping(&interims)}})
		if first := interims[0]; first.Run.Elapsed != 0 || len(interims) < 5 {
			t.Fatalf("there were %d interim results, the first at %s", len(interims), first.Run.Elapsed)
		}
		for _, r := range interims {
			at := r.Run.Elapsed.Float()
			if broken := r.Thresholds[0].Broken(); at < 3 && broken || at > 3.5 && !broken {
				t.Errorf("at %v s, the rule reads %s", at, r.Thresholds[0].Measured())
			}
			if seconds := float64(r.BotMicroseconds) / 1e6; seconds > 4*at || seconds < 4*(at-0.1) {
				t.Errorf("at %v s, four bots have been connected for %v s", at, seconds)
			}
			var text bytes.Buffer
			if err := r.WriteIndented(&text); err != nil {
				t.Fatal(err)
			}
			read, err := result.Parse(text.Bytes(), "checkpoint")
			if err != nil || !read[0].Partial || read[0].Verdict == result.Pass {
				t.Errorf("at %v s, the result does not read back as a partial one: %v", at, err)
			}
		}
	})
}

func TestASlowReaderOfInterimResultsMakesNoBotLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		test := prepared(t, &echo{}, realEcho+briefly, "duration=3s")
		res := ran(t, test, Options{Interim: []func(*Interim){func(*Interim) { time.Sleep(2 * time.Second) }}})
		expect(t, res, "frames_late.count == 0", "bot_frames.count > 2000")
	})
}

func TestAnInterimResultShowsAServerThatIsSilentNow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var froze sync.Once
		game := &echo{tick: func(now time.Duration) {
			if now > 2*time.Second {
				froze.Do(func() { time.Sleep(2500 * time.Millisecond) })
			}
		}}
		var whole, span *result.Result
		watch := func(i *Interim) {
			switch int(i.Result.Run.Elapsed.Float()) {
			case 3:
				i.BeginSpan()
			case 4:
				whole, span = i.Result, i.Span()
			}
		}
		res := ran(t, prepared(t, game, realEcho+briefly+"network: perfect", "bots=1", "duration=6s"), Options{Interim: []func(*Interim){watch}})
		expect(t, whole, "ticks_missing{cause=server}.count > 100")
		expect(t, span, "ticks_missing{cause=server}.count > 50", "ticks_missing.count < 70")
		expectVerdict(t, span, result.Fail, "the server fell silent")
		expect(t, res, "ticks_missing.count > 130", "ticks_missing.count < 160")
		if !whole.Blames(blame.Server) {
			t.Errorf("the blame is %v", whole.Blame)
		}
	})
}
