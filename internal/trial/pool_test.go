package trial_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/trial"
	"github.com/loadbot-project/loadbot/internal/trial/fakerun"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

const brief = "clock: virtual\nbots: 2\nduration: 1s\nseed: 7\nbehaviour: idle\n"

func parse(t *testing.T, text string, settings ...string) *profiles.Profile {
	t.Helper()
	p, err := profiles.Parse([]byte(text), ".")
	if err == nil {
		p, err = p.With(settings...)
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func unwatched(int, int) {}

func TestAPoolHoldsTheSingleRuns(t *testing.T) {
	var digests []string
	for _, seed := range []string{"7", "8", "9"} {
		test, err := run.Prepare(parse(t, brief, "seed="+seed), drivers.Shipped())
		if err != nil {
			t.Fatal(err)
		}
		res, err := test.Run(t.Context(), run.Options{})
		if err != nil {
			t.Fatal(err)
		}
		digests = append(digests, res.Digest)
	}
	pool, err := trial.Over(parse(t, brief), drivers.Shipped(), run.Options{Workers: 2}).Pool(t.Context(), finding.Seeds{First: 7, Count: 3}, unwatched)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(pool.Seeds.Digests, digests) {
		t.Errorf("the pool has the digests %v, want %v", pool.Seeds.Digests, digests)
	}
}

func TestAStoppedPoolIsPartial(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	pool, err := trial.Over(parse(t, brief), drivers.Shipped(), run.Options{Workers: 1}).Pool(ctx, finding.Seeds{Count: 100}, func(int, int) { stop() })
	if err != nil {
		t.Fatal(err)
	}
	if !pool.Partial || pool.Runs() != 1 || pool.Verdict != result.Invalid {
		t.Errorf("partial is %t after %d runs, and the verdict %s", pool.Partial, pool.Runs(), pool.Verdict)
	}
}

func TestAnInvalidRunOnTheRealClockIsTriedOnceMore(t *testing.T) {
	for _, c := range []struct {
		real   bool
		spoilt int
		want   []uint64
		reason string
	}{
		{true, 1, []uint64{1, 2, 2, 3}, ""},
		// A fifth of one run's frames is under the tenth of the pool's that may be late.
		{true, 2, []uint64{1, 2, 2, 3}, "1 of 3 seeds did not pass alone; with seed 2, the bots fell behind"},
		{false, 1, []uint64{1, 2, 3}, "1 of 3 seeds did not pass alone; with seed 2, the bots fell behind"},
	} {
		var ran []uint64
		runner := trial.Runner{Real: c.real, Options: run.Options{Workers: 1}, Prepare: func(t trial.Trial) (trial.Test, error) {
			fake := fakerun.Run{Seed: t.Seed, Real: true}
			if ran = append(ran, t.Seed); t.Seed == 2 && len(ran) <= 1+c.spoilt {
				fake.Late = 2000
			}
			return fakerun.Test{Fake: fake}, nil
		}}
		pool, err := runner.Pool(t.Context(), finding.Seeds{First: 1, Count: 3}, unwatched)
		if err != nil {
			t.Fatal(err)
		}
		if why := trial.WhyInvalid(pool); !slices.Equal(ran, c.want) || !strings.HasPrefix(why, c.reason) || (why == "") != (c.reason == "") {
			t.Errorf("%+v: ran %v, and the reason is %q", c, ran, why)
		}
	}
}

func TestTheVirtualClockIsChosenWhereItCanBe(t *testing.T) {
	for text, want := range map[string]profiles.Clock{
		"bots: 1":                           profiles.Virtual,
		"clock: real":                       profiles.Virtual,
		"target: 127.0.0.1:1":               profiles.Real,
		"transport: udp":                    profiles.Real,
		"thresholds: [tick_time.p99 < 4ms]": profiles.Real,
		"{driver: exec, options: {command: [go]}, target: '127.0.0.1:1'}": profiles.Real,
	} {
		if got := trial.PreferVirtual(parse(t, text), drivers.Shipped()).Clock; got != want {
			t.Errorf("%s: got the %s clock", text, got)
		}
	}
}

func TestTheSeedsThatFinishedOutliveOneThatCannotStart(t *testing.T) {
	runner := trial.Runner{Options: run.Options{Workers: 1}, Prepare: func(t trial.Trial) (trial.Test, error) {
		if t.Seed == 3 {
			return nil, errors.New("the plugin starts too slowly")
		}
		return fakerun.Test{Fake: fakerun.Run{Seed: t.Seed}}, nil
	}}
	pool, err := runner.Pool(t.Context(), finding.Seeds{First: 1, Count: 5}, unwatched)
	if err != nil {
		t.Fatal(err)
	}
	if pool.Runs() != 2 || pool.Verdict != result.Invalid || !slices.Contains(pool.Run.Faults, "seed 3 could not be run: the plugin starts too slowly") {
		t.Errorf("%d runs are %s, with the faults %q", pool.Runs(), pool.Verdict, pool.Run.Faults)
	}
}
