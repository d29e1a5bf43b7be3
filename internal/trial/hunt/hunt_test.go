package hunt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/trial"
	"github.com/loadbot-project/loadbot/internal/trial/fakerun"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

var games = append(drivers.Shipped(), []driver.Driver{rttAndLoss, joining, downlink, reordering, wrap}...)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(text string) *profiles.Profile {
	return must(profiles.Parse([]byte("clock: virtual\n"+text), "."))
}

func plantedProfile(fault planted, seed int) *profiles.Profile {
	return parse(fmt.Sprintf("driver: %s\nseed: %d\nbots: 1\nduration: 6s\nbehaviour: idle\njoin: {over: 0s, timeout: 3s}\nnetwork: {rtt: 120ms}\nthresholds: [%s]",
		fault, seed, faults[fault].rule))
}

func plan(p *profiles.Profile, budget int, within ...string) *Plan {
	return must(NewPlan(p, trial.Over(p, games, run.Options{}), within, budget))
}

func carryOut(ctx context.Context, p *Plan) *finding.Hunt {
	return must(p.Run(ctx, func(int, int) {}, func(string) {}))
}

// keysOf lists a failure's keys as faults does.
func keysOf(f *finding.Failure) string {
	keys := slices.Sorted(maps.Keys(f.Settings))
	for i, key := range keys {
		if event, ok := f.Events[key]; ok {
			keys[i] += ":" + event.Direction
		}
	}
	return strings.Join(keys, " ")
}

// Five copies of an input span four ticks, which are 66.7 ms.
func TestTheLimitOfRedundancyIsFoundAndSaved(t *testing.T) {
	base := parse("bots: 4\nduration: 5s\nbehaviour: idle\nnetwork: lan\nclient: {redundancy: 5}\nthresholds: [inputs_lost.count == 0]")
	h := carryOut(t.Context(), plan(base, 120, "outage=0..500ms"))
	limit := h.Limits["outage"]
	if !slices.IsSorted([]finding.Value{"60ms", *limit.Holds, *limit.Breaks, "85ms"}) || limit.AtHolds.Broke != 0 || limit.AtBreaks.Seeds != 4 {
		t.Errorf("it holds to %s (%v), and breaks at %s (%v)", *limit.Holds, limit.AtHolds, *limit.Breaks, limit.AtBreaks)
	}

	text := must(Profile(base, h.Found, "."))
	f := h.Found
	want := fmt.Sprintf("  events:\n    - {from: %s, for: %s, direction: up, loss: 100%%}\nclient:\n  redundancy: 5\n", f.Events["outage"].From, f.Settings["outage"])
	if !strings.Contains(string(text), "network:\n"+want) || f.Bots > 2 || f.Duration == "" || f.Duration > "3s" || strings.Count(string(text), "\n") > 13 {
		t.Errorf("want the outage alone, in a short run:\n%s", text)
	}
	res := must(must(run.Prepare(must(profiles.Parse(text, ".")), games)).Run(t.Context(), run.Options{}))
	if res.Verdict != result.Fail || h.Verdict != result.Fail || h.Runs > 120 {
		t.Errorf("after %d runs the hunt's verdict is %s, and its profile's %s", h.Runs, h.Verdict, res.Verdict)
	}
}

func TestAHuntIsTheSameOnAnyNumberOfCores(t *testing.T) {
	var hunts []*finding.Hunt
	for _, workers := range []int{1, 5} {
		p := plan(plantedProfile(rttAndLoss, 1), 40, "rtt=0..300ms", "loss=0..15%", "jitter=0..9ms")
		p.runner.Options.Workers = workers
		hunts = append(hunts, carryOut(t.Context(), p))
	}
	if diff := cmp.Diff(hunts[0], hunts[1]); diff != "" || hunts[0].Found == nil {
		t.Errorf("found %v, and on more cores:\n%s", hunts[0].Found, diff)
	}
}

// A model gives the run of client.window=x, where x is 0 for the profile as it is.
type model func(x int, seed uint64) fakerun.Run

func (m model) plan(budget int) *Plan {
	runner := &trial.Runner{Options: run.Options{Workers: 1}, Prepare: func(t trial.Trial) (trial.Test, error) {
		x := 0
		for _, setting := range t.Settings {
			_, _ = fmt.Sscanf(setting, "client.window=%d", &x) // which the others are not
		}
		fake := m(x, t.Seed)
		fake.Rules = []string{"corrections.count < 50"}
		return fakerun.Test{Fake: fake}, nil
	}}
	return must(NewPlan(parse("bots: 1\nduration: 1s\nnetwork: perfect"), runner, []string{"client.window=1..99"}, budget))
}

func TestALimitIsOnlyWhatTheRunsShowed(t *testing.T) {
	type run = fakerun.Run
	locksOut := run{Dropped: true, Unmeasured: []string{"corrections"}}
	unmatched := run{Unmeasured: []string{"corrections"}, Unmatched: []string{"corrections"}}
	only := func(when bool, fake run) run { return map[bool]run{true: fake}[when] }
	for name, c := range map[string]struct {
		model model
		want  string
	}{
		"more is worse":             {func(x int, _ uint64) run { return run{Corrections: x} }, "fail 49 50 <nil> map[client.window:50]"},
		"less is worse":             {func(x int, _ uint64) run { return only(0 < x && x < 8, run{Corrections: 99}) }, "fail 8 7 <nil> map[client.window:7]"},
		"nothing is":                {func(int, uint64) run { return run{} }, "pass 99 <nil> <nil>"},
		"all is":                    {func(x int, _ uint64) run { return only(x > 0, run{Dropped: true}) }, "fail <nil> 1 <nil> map[client.window:1]"},
		"a lucky seed":              {func(x int, seed uint64) run { return run{Corrections: x + 3*int(min(seed-1, 1))} }, "fail 44 49 <nil> map[client.window:47]"},
		"invalid past 20":           {func(x int, _ uint64) run { return only(x > 20, run{Corrections: 99, Fault: "it died"}) }, "invalid 20 <nil> 21"},
		"a pattern matches past 20": {func(x int, _ uint64) run { return map[bool]run{false: unmatched, true: {Corrections: 1}}[x > 20] }, "pass 99 <nil> <nil>"},
		"it never matches":          {func(int, uint64) run { return unmatched }, "invalid 99 <nil> <nil>"},
		"nobody plays":              {func(x int, _ uint64) run { return only(x > 20, locksOut) }, "fail 20 21 <nil> map[client.window:21]"},
		"nobody ever does":          {func(int, uint64) run { return locksOut }, "invalid"},
		"fails as it is":            {func(int, uint64) run { return run{Corrections: 99} }, "fail map[]"},
		"invalid as it is":          {func(int, uint64) run { return run{Corrections: 99, Fault: "it died"} }, "invalid"},
	} {
		h := carryOut(t.Context(), c.model.plan(60))
		got := string(h.Verdict)
		for _, l := range h.Limits {
			for _, value := range []*finding.Value{l.Holds, l.Breaks, l.Invalid} {
				if value == nil {
					value = new(finding.Value("<nil>"))
				}
				got += " " + string(*value)
			}
		}
		if h.Found != nil {
			got += fmt.Sprint(" ", h.Found.Settings)
		}
		if got != c.want || (h.InvalidRuns > 0) != regexp.MustCompile("it died|nothing reported").MatchString(strings.Join(h.Warnings, "")) {
			t.Errorf("%s: got %s and %q, want %s", name, got, h.Warnings, c.want)
		}
	}
}

func TestAHuntKeepsToItsBudgetAndKeepsWhatItHas(t *testing.T) {
	var rising model = func(x int, _ uint64) fakerun.Run { return fakerun.Run{Corrections: x} }
	for runs := 1; runs <= 12; runs++ {
		if h := carryOut(t.Context(), rising.plan(runs)); h.Runs > runs || runs > 3 && (h.Found == nil || runs < 8 && !h.Found.Unfinished) {
			t.Errorf("with a budget of %d, it did %d runs and found %v", runs, h.Runs, h.Found)
		}
		ctx, stop := context.WithCancel(t.Context())
		h := must(rising.plan(60).Run(ctx, func(done, _ int) {
			if done == runs {
				stop()
			}
		}, func(string) {}))
		stop()
		if !h.Partial || h.Runs != runs || (h.Found != nil) != (runs > 1) || h.Verdict == result.Pass {
			t.Errorf("stopped after %d runs: got %+v", runs, h)
		}
	}
}

func TestEachGroupKeepsItsNetworkAndPathsHoldFromTheNewFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, text := range map[string]string{
		"game/ping.txt": "64 bytes from 127.0.0.1: icmp_seq=1 ttl=64 time=30 ms\n64 bytes from 127.0.0.1: icmp_seq=2 ttl=64 time=40 ms\n",
		"game/p.yaml":   "networks: {far: {rtt: 90ms}}\ngroups: {a: {bots: 1, network: ping.txt}, b.c: {bots: 1, network: far}, none: {bots: 0}}\nthresholds: [rtt.max < 1s]",
		"out/deep/keep": "",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	base := must(profiles.Load(profiles.Request{Name: "game/p.yaml"}))
	p := plan(base, 1, "loss=0..3%")
	text := must(Profile(base, &finding.Failure{Set: p.trial(p.alone(0, p.keys[0].top(), 1)).Settings}, "out/deep"))
	t.Chdir("out")
	saved := must(profiles.Parse(text, "deep"))
	a, b := saved.Groups[0].Network, saved.Groups[1].Network
	if len(a.Files()) != 1 || !strings.Contains(a.String(), "loss: 3%") || b.String() != "{rtt: 90ms, loss: 3%}" || len(saved.Groups) != 2 || strings.Contains(string(text), "far") {
		t.Errorf("the groups are on %s and %s:\n%s", a, b, text)
	}
}

func TestLaddersHaveRoundValues(t *testing.T) {
	for flag, want := range map[string]string{
		"outage=0..1s":                "0s 1ms 2ms … 980ms 990ms 1s",
		"loss=0..10%":                 "0% 0.01% 0.02% … 9.8% 9.9% 10%",
		"Network.RTT=25..27ms":        "25ms 25.01ms 25.02ms … 26.8ms 26.9ms 27ms",
		"rate=256kbit..10Mbit":        "10Mbit 9900kbit 9800kbit … 270kbit 260kbit 256kbit",
		"client.window=1..6":          "1 2 3 … 4 5 6",
		"options.vars.k=-1.0..1":      "-1 -0.99 -0.98 … 0.8 0.9 1",
		"server.max_rewind=1..9ticks": "1 ticks 2 ticks 3 ticks … 7 ticks 8 ticks 9 ticks",
	} {
		var values []string
		for _, r := range must(parseKey(flag)).ladder[1:] {
			values = append(values, string(r.value))
		}
		if got := strings.Join(values[:3], " ") + " … " + strings.Join(values[len(values)-3:], " "); got != want {
			t.Errorf("%s: got %s, want %s", flag, got, want)
		}
	}
}

func TestBadRequestsNameTheRemedy(t *testing.T) {
	base := parse("duration: 5s\nthresholds: [rtt.max < 1s]")
	for flags, want := range map[string]string{
		"rtt":                    "KEY=LOW..HIGH",
		"rtt=80ms":               "KEY=LOW..HIGH",
		"rtt=9ms..1ms":           "smaller end first",
		"rtt=1ms..5%":            "mixes ms and %",
		"rtt=0..300":             "300ms",
		"loss=0..200%":           "100%",
		"outage=0..5":            "write times",
		"outage=0..5s":           "lengthen --duration",
		"rate=0..1Mbit":          "above 0",
		"outtage=0..1s":          `did you mean "outage"`,
		"client.windw=1..5":      `did you mean "window"`,
		"seed=1..5":              "use --seed",
		"loss=0..1% loss=2%..3%": "given twice",
		strings.Repeat("a ", 13): "at most 12 keys",
	} {
		if _, err := NewPlan(base, trial.Over(base, games, run.Options{}), strings.Fields(flags), 10); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want it to say %q", flags, err, want)
		}
	}
	base = parse("bots: 1")
	if _, err := NewPlan(base, trial.Over(base, games, run.Options{}), nil, 10); err == nil || !strings.Contains(err.Error(), "nothing to break") {
		t.Errorf("with no rules: got %v", err)
	}
}

func FuzzWithin(f *testing.F) {
	for _, usual := range UsualKeys {
		flag := usual.Name + "=" + usual.Range
		f.Add(flag)
	}
	f.Fuzz(func(t *testing.T, flag string) {
		k, err := parseKey(flag)
		if err != nil {
			return
		}
		if k.top() < 2 || k.top() > 500 || !slices.IsSortedFunc(k.ladder[1:], func(a, b rung) int { return map[bool]int{true: -1}[a.harshness < b.harshness] }) {
			t.Errorf("the ladder is %v", k.ladder)
		}
	})
}
