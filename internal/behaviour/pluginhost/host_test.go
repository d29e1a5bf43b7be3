//go:build unix

package pluginhost

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
	"github.com/loadbot-project/loadbot/internal/behaviour/behaviourtest"
	_ "github.com/loadbot-project/loadbot/internal/behaviour/process" // lets behaviours run in other processes
)

// ample timeouts suit a busy machine.
var ample = behaviour.Timeouts{Start: time.Minute, Prepare: time.Minute, Plan: time.Minute}

func configOf(behaviours ...Behaviour) Config {
	for i := range behaviours {
		behaviours[i].Schema = behaviourtest.Shooter
	}
	return Config{Tick: behaviourtest.Tick, Behaviours: behaviours}
}

func plugged(t *testing.T, role, name string) Behaviour {
	t.Helper()
	return Behaviour{Name: name, Command: []string{Self, role}, Dir: PluginDir(t), Pos: "profile:1"}
}

func mustOpen(t *testing.T, cfg Config, limits behaviour.Timeouts) *Host {
	t.Helper()
	h, err := open(t.Context(), cfg, limits)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(h.Close)
	return h
}

// wantError fails the test unless err has each of the parts.
func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error: %v\nwant one with: %s", err, part)
		}
	}
}

// A tally counts the samples of each metric.
type tally struct {
	metric.Discard
	of map[metric.ID]int
}

func (r tally) Count(id metric.ID, _ time.Duration, n int)       { r.of[id] += n }
func (r tally) Observe(id metric.ID, _ time.Duration, _ float64) { r.of[id]++ }

func TestPlansAreTheSameInAndOutOfProcess(t *testing.T) {
	const bots = batchMax + 10
	plansOf := func(process bool) (plans []play.Plan, calls int) {
		h := mustOpen(t, configOf(
			Behaviour{Name: "skirmish", Process: process, Params: behaviourtest.Params("reaction: 2 ticks..1s")},
			Behaviour{Name: "sequence", Process: process, Params: behaviourtest.Params("steps: [{aim: random, fire: 1..9 ticks}]")},
		), ample)
		batcher, view := h.NewBatcher(), behaviourtest.View()
		var planners []*Planner
		for bot := range bots {
			planners = append(planners, batcher.NewPlanner(bot%2, uint64(bot), metric.Discard{}))
		}
		for round := range 3 {
			view.Self.Stats[0], view.Events = 50, []play.Event{{Kind: round, Other: 1, Value: 20}}
			view.Others = view.Others[:3-round]
			for _, p := range planners {
				p.Ask(view)
			}
			if err := batcher.Exchange(t.Context()); err != nil {
				t.Fatal(err)
			}
			for _, p := range planners {
				if p.Answer(view.Start-1) != nil {
					t.Fatal("a plan came before PlanDelay")
				}
				plan := p.Answer(view.Start)
				plans = append(plans, play.Plan{Steps: slices.Clone(plan.Steps), Wake: plan.Wake})
			}
			view.Time, view.Start = view.Time+time.Second, view.Start+time.Second
		}
		return plans, h.Calls()
	}
	inside, _ := plansOf(false)
	outside, calls := plansOf(true)
	if diff := cmp.Diff(inside, outside); diff != "" {
		t.Errorf("(-in process +plugin):\n%s", diff)
	}
	if calls != 6 {
		t.Errorf("three rounds of %d bots took %d calls", bots, calls)
	}
}

func TestAPlannerInProcessAllocatesNothing(t *testing.T) {
	p := mustOpen(t, configOf(Behaviour{Name: "skirmish"}), ample).NewBatcher().NewPlanner(0, 1, metric.Discard{})
	view := behaviourtest.View()
	if n := testing.AllocsPerRun(10, func() {
		for range 100 {
			p.Ask(view)
			p.Answer(view.Start)
		}
	}); n > 0 {
		t.Errorf("100 plans took %v allocations", n)
	}
}

func TestEachBotGetsItsOwnPlanAndIsForgotten(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	var log strings.Builder
	cfg := configOf(plugged(t, "rogue", "none"))
	cfg.Log = &log
	h := mustOpen(t, cfg, ample)
	batcher, view := h.NewBatcher(), behaviourtest.View()
	first, second := batcher.NewPlanner(0, 1, metric.Discard{}), batcher.NewPlanner(0, 2, metric.Discard{})
	first.Ask(view)
	second.Ask(view)
	second.Release()
	if err := batcher.Exchange(t.Context()); err != nil {
		t.Fatal(err)
	}
	// The rogue answers in reverse order, and runs as fast as its seed.
	if got := first.Answer(view.Start).Steps[0].Move.X; got != 1 {
		t.Errorf("bot 1 got the plan of bot %v", got)
	}
	h.Close()
	if !strings.Contains(log.String(), "rogue: 2 questions, 1 released\n") || h.Err() != nil {
		t.Errorf("the error is %v, and the log:\n%s", h.Err(), &log)
	}
}

func TestTheRealClockNeverWaitsForAPlan(t *testing.T) {
	b := plugged(t, "rogue", "wait")
	cfg := configOf(b)
	cfg.RealClock = true
	recorded := tally{of: map[metric.ID]int{}}
	p := mustOpen(t, cfg, ample).NewBatcher().NewPlanner(0, 1, recorded)

	p.Ask(behaviourtest.View())
	for now := range 10 * play.PlanDelay / behaviourtest.Tick {
		if p.Answer(now*behaviourtest.Tick) != nil {
			t.Fatal("a plan came before the plugin had answered")
		}
	}
	if err := os.WriteFile(filepath.Join(b.Dir, "go-on"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	Eventually(t, "the late plan comes", func() bool { return p.Answer(time.Second) != nil })
	if want := map[metric.ID]int{metric.Plans: 1, metric.PlansLate: 1, metric.PluginCall: 1}; !cmp.Equal(recorded.of, want) {
		t.Errorf("recorded %v, want %v", recorded.of, want)
	}
}

func TestAFrozenPluginIsFoundOutEvenAsTheRunEnds(t *testing.T) {
	t.Parallel()
	b := plugged(t, "rogue", "freeze")
	cfg := configOf(b)
	cfg.RealClock = true
	hasty := ample
	hasty.Plan = 500 * time.Millisecond
	h := mustOpen(t, cfg, hasty)
	h.NewBatcher().NewPlanner(0, 1, metric.Discard{}).Ask(behaviourtest.View())
	Eventually(t, "the call is under way", func() bool {
		_, err := os.Stat(filepath.Join(b.Dir, "tricked"))
		return err == nil || h.Err() != nil
	})
	h.Close()
	wantError(t, h.Err(), "rogue hung: it did not answer within 500ms")
}

func TestBadAnswersAreNamed(t *testing.T) {
	for _, c := range []struct{ role, name, want string }{
		{"rogue", "nan-error", "behaviour nan-error made a bad plan: steps[0].aim.error is NaN"},
		{"rogue", "endless-run", "behaviour endless-run made a bad plan: steps[0].move is (+Inf, 0, 0)"},
		{"rogue", "no-ticks", "behaviour no-ticks made a bad plan: steps[0].ticks is 0"},
		{"rogue", "no-steps", "behaviour no-steps made a bad plan: steps is empty"},
		{"rogue", "no-plan", "behaviour no-plan made no plan for a bot"},
		{"rogue", "two-plans", "behaviour two-plans made a bad plan: plans[1].bot is 1"},
		{"rogue", "odd-button", "behaviour odd-button made a bad plan: steps[0].buttons is"},
		{"rogue", "odd-event", "behaviour odd-event made a bad plan: wake is"},
		{"rogue", "vast-plan", "behaviour vast-plan made a bad plan: steps are too many"},
		{"careless", "nan", "behaviour nan made a bad plan: steps[0].aim.point is (NaN, 0, 0)"},
		{"careless", "panic", "behaviour panic panicked: runtime error: index out of range"},
		{"careless", "exit", "careless crashed (exit status 0)\nits output ends:\n  last words"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			h := mustOpen(t, configOf(plugged(t, c.role, c.name)), ample)
			batcher := h.NewBatcher()
			p := batcher.NewPlanner(0, 1, metric.Discard{})
			p.Ask(behaviourtest.View())
			wantError(t, batcher.Exchange(t.Context()), c.want)
			<-h.Failed()
			if c.name != "two-plans" && p.Answer(time.Second) != nil {
				t.Error("the bad plan reached the bot")
			}
		})
	}
}

func TestAPluginThatCannotServeIsRefused(t *testing.T) {
	shell := func(script string) []string { return []string{"/bin/sh", "-c", script} }
	careless := []string{Self, "careless"}
	for _, c := range []struct {
		b    Behaviour
		want string
	}{
		{Behaviour{Command: []string{"my-absent-plugin"}}, "write ./my-absent-plugin"},
		{Behaviour{Command: []string{"python3 absent.py"}}, "list its arguments apart"},
		{Behaviour{Command: []string{"/dev/null"}}, "cannot be run"},
		{Behaviour{Command: shell("echo '1|1|tcp|127.0.0.1:0|netrpc'")}, "is not a loadbot plugin: its handshake is"},
		{Behaviour{Command: careless}, "has several behaviours, so give a name: choose from panic, nan or exit"},
		{Behaviour{Command: careless, Name: "nan", Params: behaviourtest.Params("\nmaxRnage: 2")}, `params:2: behaviour nan: unknown key "maxRnage"`},
		{Behaviour{Command: careless, Name: "nan", Params: behaviourtest.Params("\nmaxRange: 13")}, "params:2: behaviour nan: parameter maxRange: that is unlucky"},
	} {
		_, err := open(t.Context(), configOf(c.b), ample)
		wantError(t, err, c.want)
	}

	_, err := open(t.Context(), configOf(Behaviour{Command: shell("sleep 60")}), behaviour.Timeouts{Start: 50 * time.Millisecond})
	wantError(t, err, "is not a loadbot plugin, or starts too slowly")
}

func TestCheckFindsEveryFaultOnce(t *testing.T) {
	typo := Behaviour{Name: "skirmsh", Pos: "profile:1"}
	sniper := Behaviour{Name: "sniper", Params: behaviourtest.Params("every: 1 tick\nerror: -1")}
	got := fmt.Sprint(Check(configOf(typo, sniper, typo, Behaviour{Name: "Hold_Keys"}, Behaviour{Command: []string{"./absent"}})))
	const want = `profile:1: unknown behaviour "skirmsh": did you mean "skirmish"?
params:1: behaviour sniper: parameter every: 1 tick is too small: write 2 ticks or more
params:2: behaviour sniper: parameter error: -1 is too small: write 0 or more`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}

	long := Behaviour{Name: "sequence", Params: behaviourtest.Params("steps:" + strings.Repeat("\n- {ability: fly}", 500))}
	wantError(t, Check(configOf(long)), "params:21: ", "480 more faults")
}

func TestAPluginIsKeptOnlyIfThatChangesNoPlan(t *testing.T) {
	for trick, want := range map[string]int{"none": 1, "remember": 3} {
		var pool Pool
		cfg := configOf(plugged(t, "rogue", trick))
		cfg.Pool = &pool
		started, ticks := map[*process]bool{}, map[int]bool{}
		for range 3 {
			h := mustOpen(t, cfg, ample)
			batcher, view := h.NewBatcher(), behaviourtest.View()
			planner := batcher.NewPlanner(0, 1, metric.Discard{})
			planner.Ask(view)
			if err := batcher.Exchange(t.Context()); err != nil {
				t.Fatal(err)
			}
			started[h.sources[0].process], ticks[planner.Answer(view.Start).Steps[0].Ticks] = true, true
			h.Close()
		}
		pool.Close()
		if len(started) != want || len(ticks) != 1 {
			t.Errorf("%s: three runs took %d starts, and gave plans of %v ticks", trick, len(started), ticks)
		}
	}
}
