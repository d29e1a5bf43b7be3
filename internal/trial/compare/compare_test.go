package compare

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/fakerun"
)

func compare(t *testing.T, old, current *result.Result, figures ...string) *Comparison {
	t.Helper()
	c, err := Results(Input{"old", old}, Input{"new", current}, Options{Figures: figures, Tolerance: 0.1})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// corrections pools one run for each count.
func corrections(firstSeed uint64, counts ...int) *result.Result {
	return fakerun.Pool(firstSeed, len(counts), func(i int) fakerun.Run { return fakerun.Run{Delay: 10, Corrections: counts[i]} })
}

func TestSingleRunsAreJudgedByTheToleranceAndByChance(t *testing.T) {
	type run = fakerun.Run
	for name, c := range map[string]struct {
		figure       string
		old, current run
		want         Outcome
	}{
		"just the tolerance":   {"corrections.rate", run{Corrections: 10_000}, run{Corrections: 11_000}, Tolerated},
		"beyond it":            {"corrections.rate", run{Corrections: 10_000}, run{Corrections: 11_001}, Worse},
		"fewer":                {"corrections.rate", run{Corrections: 100}, run{Corrections: 50}, Better},
		"0 and 0":              {"corrections.rate", run{}, run{}, Tolerated},
		"0 to under the floor": {"inputs_repeated.ratio", run{}, run{Repeats: 4}, Tolerated},
		"0 to over the floor":  {"inputs_repeated.ratio", run{}, run{Repeats: 6}, Worse},
		// A fair coin falls the same way five times in 6.3% of tries, and six times in 3.1%.
		"0 to 5":                {"corrections.count", run{}, run{Corrections: 5}, Noise},
		"0 to 6":                {"corrections.count", run{}, run{Corrections: 6}, Worse},
		"4 to 0":                {"corrections.rate", run{Corrections: 4}, run{}, Noise},
		"100 to 130":            {"corrections.rate", run{Corrections: 100}, run{Corrections: 130}, Noise},
		"100 to 133":            {"corrections.rate", run{Corrections: 100}, run{Corrections: 133}, Worse},
		"a mean":                {"input_queue_delay.mean", run{Delay: 10}, run{Delay: 11.2}, Worse},
		"less is worse":         {"hits_confirmed.count", run{Hits: 1000}, run{Hits: 800}, Worse},
		"so more is better":     {"hits_confirmed.count", run{Hits: 1000}, run{Hits: 1200}, Better},
		"neither way is better": {"input_queue_delay.count", run{Delay: 1}, run{}, Worse},
	} {
		got := compare(t, c.old.Result(), c.current.Result(), c.figure)
		change, regression := got.Changes[0], c.want == Worse
		if change.Outcome != c.want || change.Regression != regression || (got.Verdict == result.Fail) != regression {
			t.Errorf("%s: got %s with %+v, want %s", name, got.Verdict, change, c.want)
		}
	}
}

func TestLateFramesVoidTheVerdictThatTheyFavour(t *testing.T) {
	for _, c := range []struct {
		oldLate, newLate int
		newDelay         float64
		want             result.Verdict
	}{
		{100, 100, 20, result.Fail}, {101, 0, 20, result.Fail}, {0, 101, 20, result.Invalid},
		{100, 100, 10, result.Pass}, {0, 101, 10, result.Pass}, {101, 0, 10, result.Invalid},
	} {
		got := compare(t, fakerun.Run{Real: true, Delay: 10, Late: c.oldLate}.Result(), fakerun.Run{Real: true, Delay: c.newDelay, Late: c.newLate}.Result())
		if warned := strings.Contains(strings.Join(got.Warnings, ""), "began late"); got.Verdict != c.want || warned != (c.oldLate != c.newLate) {
			t.Errorf("%+v: got %s with %q", c, got.Verdict, got.Warnings)
		}
	}
}

func TestTheSameSeedsArePaired(t *testing.T) {
	old := corrections(1, 100, 200, 300, 400)
	paired := compare(t, old, corrections(1, 140, 250, 340, 450))
	// The differences have a standard error of 0.028868, and one figure that varies makes t(3) = 3.18245.
	c := paired.Changes[0]
	if paired.Verdict != result.Fail || !c.Paired || c.Old != 2.5 || math.Abs(c.Interval.Low-0.35813) > 1e-5 || math.Abs(c.Interval.High-0.54187) > 1e-5 {
		t.Errorf("got %s with %+v and %+v", paired.Verdict, c, c.Interval)
	}

	apart := compare(t, old, corrections(5, 140, 250, 340, 450))
	if c := apart.Changes[0]; apart.Verdict != result.Pass || c.Paired || c.Outcome != Noise || !strings.Contains(apart.Warnings[0], "more than 4 seeds") {
		t.Errorf("on other seeds: got %s with %+v and %q", apart.Verdict, c, apart.Warnings)
	}
}

func TestTwoSeedsAreTooFewToExcuseAChange(t *testing.T) {
	got := compare(t, corrections(1, 0, 0), corrections(1, 100, 900))
	if got.Verdict != result.Fail || !strings.Contains(got.Warnings[0], "tolerance alone") {
		t.Errorf("got %s with %+v and %q", got.Verdict, got.Changes[0], got.Warnings)
	}
}

func TestASteadyChangeWithinTheTolerancePasses(t *testing.T) {
	c := compare(t, corrections(1, 100, 200, 300), corrections(1, 105, 205, 305)).Changes[0]
	if c.Outcome != Tolerated || c.Interval.Contains(0) {
		t.Errorf("got %+v", c)
	}
}

func TestWhichFiguresAreGated(t *testing.T) {
	names := func(changes []Change) (figures []string) {
		for _, change := range changes {
			figures = append(figures, change.Figure)
		}
		return figures
	}
	old, current := fakerun.Run{Delay: 10}.Result(), fakerun.Run{Delay: 20}.Result()
	if c := compare(t, old, current); !slices.Equal(names(c.Changes), []string{"corrections.rate", "inputs_repeated.ratio", "bots_dropped.ratio", "input_queue_delay.mean"}) || c.Verdict != result.Fail {
		t.Errorf("by default: got %s on %q", c.Verdict, names(c.Changes))
	}
	c := compare(t, old, current, "corrections.rate", "Corrections.rate")
	if len(c.Changes) != 1 || c.Verdict != result.Pass || !slices.Contains(names(c.Others), "input_queue_delay.mean") {
		t.Errorf("with one chosen: got %s on %q, beside %q", c.Verdict, names(c.Changes), names(c.Others))
	}
	thin := fakerun.Run{Delay: 10, Thin: true}.Result()
	if c := compare(t, thin, thin); len(c.Changes) != 3 {
		t.Errorf("with no corrections: got %q and %q", names(c.Changes), c.Warnings)
	}
}

func TestALostBotIsARegressionWhereNoneWas(t *testing.T) {
	pool := func(lostOn int) *result.Result {
		return fakerun.Pool(1, 10, func(i int) fakerun.Run { return fakerun.Run{Delay: 1, Dropped: i == lostOn} })
	}
	if got := compare(t, pool(-1), pool(3)); got.Verdict != result.Fail {
		t.Errorf("got %s with %+v", got.Verdict, got.Changes)
	}
	if got := compare(t, pool(5), pool(3)); got.Verdict != result.Pass {
		t.Errorf("where one was lost before too, got %s with %+v", got.Verdict, got.Changes)
	}
}

func TestABaselineFromAnEarlierReleaseNeedNotHaveEveryFigure(t *testing.T) {
	old := fakerun.Run{Delay: 1, Thin: true}.Result()
	old.Version = "v0"
	if got := compare(t, old, fakerun.Run{Delay: 1}.Result()); got.Verdict != result.Pass || !strings.Contains(got.Warnings[0], "only the new result measures corrections.rate") {
		t.Errorf("got %s with %q", got.Verdict, got.Warnings)
	}
}

func TestSettingsThatDifferAreListed(t *testing.T) {
	c := compare(t, fakerun.Run{Delay: 1, Profile: `{"bots":4,"client":{"window":1},"groups":{"a":{"client":{"window":1}},"b":{"client":{"window":2}}}}`}.Result(),
		fakerun.Run{Delay: 1, Profile: `{"bots":4,"client":{"window":4},"groups":{"a":{"client":{"window":4}},"b":{"client":{"window":4}}},"stay":"3s"}`}.Result())
	if want := []result.Change{{Key: "client.window", Old: "1", New: "4"}, {Key: "groups.b.client.window", Old: "2", New: "4"}, {Key: "stay", New: "3s"}}; !slices.Equal(c.Settings, want) {
		t.Errorf("got %v, want %v", c.Settings, want)
	}
}

func TestResultsThatProveNothingAreRefused(t *testing.T) {
	sound := Input{"sound.json", fakerun.Run{Delay: 1}.Result()}
	shard := fakerun.Run{Delay: 1}.Result()
	shard.Shard = &result.Part{Shard: result.Shard{Count: 2}}
	steered := fakerun.Run{Delay: 1}.Result()
	steered.Steering = []result.Steering{{Group: "default", Bots: new(3)}}
	for want, r := range map[string]*result.Result{
		"bad.json was steered":        steered,
		"bad.json is partial":         fakerun.Run{Delay: 1, Partial: true}.Result(),
		"proves nothing (it died)":    fakerun.Run{Delay: 1, Fault: "it died"}.Result(),
		"bad.json is one shard of 2":  shard,
		"bad.json has no samples":     fakerun.Run{}.Result(),
		"corrections is not measured": fakerun.Run{Delay: 1, Thin: true}.Result(),
	} {
		bad := Input{"bad.json", r}
		for _, sides := range [][2]Input{{sound, bad}, {bad, sound}} {
			if _, err := Results(sides[0], sides[1], Options{}); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want it to say %q", err, want)
			}
		}
	}
}

func TestACounterThatNoProgramReportedIsNotTakenForZero(t *testing.T) {
	silent := fakerun.Run{Delay: 10, Unmeasured: []string{"corrections"}}
	_, err := Results(Input{"old", fakerun.Run{Delay: 10, Corrections: 50}.Result()}, Input{"new", silent.Result()}, Options{})
	if err == nil || !strings.Contains(err.Error(), "new: nothing reported corrections") {
		t.Errorf("a build that lost its samples gives %v", err)
	}
	if got := compare(t, silent.Result(), silent.Result()).Warnings; !slices.Contains(got, "neither result measures corrections.rate, so it is not gated") {
		t.Errorf("two that have none give the warnings %q", got)
	}
	// One seed that has reported it shows that the others would have.
	mixed := fakerun.Pool(1, 2, func(i int) fakerun.Run { return []fakerun.Run{silent, {Delay: 10, Corrections: 1}}[i] })
	compare(t, mixed, mixed, "corrections.rate")
}
