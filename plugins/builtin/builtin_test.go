package builtin

import (
	"slices"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
	"github.com/loadbot-project/loadbot/internal/behaviour/behaviourtest"
)

func nameOf(d behaviour.Definition) string { return d.Describe().Name }

// usualParams suits every game.
func usualParams(d behaviour.Definition) string {
	if nameOf(d) != "sequence" {
		return ""
	}
	return `steps:
- {aim: enemy, hold: forward, for: 100ms..1s}
- choose: [{steps: [{loop: [{aim: random, hold: left, for: 2 ticks}], times: 3}]}, {steps: [{wait: 1 tick}]}]`
}

func TestWhatShips(t *testing.T) {
	var names []string
	for _, d := range All() {
		names = append(names, nameOf(d))
	}
	if want := []string{"idle", "hold-keys", "strafe", "sniper", "skirmish", "masher", "sequence"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
}

// The rig fails on any plan that a bot could not follow.
func TestEveryBuiltinPlaysEveryGameAtEveryTick(t *testing.T) {
	for _, d := range All() {
		for _, game := range []play.Schema{shooter, behaviourtest.Platformer, behaviourtest.Bare} {
			for _, length := range []time.Duration{time.Millisecond, 7 * time.Millisecond, tick, time.Second} {
				r := newRig(t, d, game, usualParams(d), 1)
				r.setTick(length)
				r.speed = 5
				ticks := r.play(5 * time.Second)
				r.scene.Others = nil
				ticks = append(ticks, r.play(5*time.Second)...)

				if !game.Dimensions.Y && slices.ContainsFunc(ticks, func(s play.Step) bool { return s.Move.Y != 0 }) {
					t.Errorf("%s runs along Y, which %s lacks", nameOf(d), game.Game)
				}
				if active := len(spells(ticks)) > 0; active == (nameOf(d) == "idle") {
					t.Errorf("%s in %s at %v: active is %t", nameOf(d), game.Game, length, active)
				}
			}
		}
	}
}

func TestTheSeedDecidesAll(t *testing.T) {
	for _, d := range All()[1:] { // idle draws nothing
		playWith := func(seed uint64) []play.Step {
			return newRig(t, d, shooter, usualParams(d), seed).play(10 * time.Second)
		}
		first := playWith(1)
		if !slices.Equal(first, playWith(1)) {
			t.Errorf("%s played two ways with one seed", nameOf(d))
		}
		if slices.Equal(first, playWith(2)) {
			t.Errorf("%s played one way with two seeds", nameOf(d))
		}
	}
}

func TestSteadyTicksAllocateNothing(t *testing.T) {
	for _, d := range All() {
		r := newRig(t, d, shooter, usualParams(d), 1)
		r.speed = 5
		minute := func() {
			for i := range 3600 {
				if i%100 == 0 {
					r.notice("hurt")
					r.scene.Others[behaviourtest.Enemy].Visible = i%200 == 0
				}
				r.step()
			}
		}
		if n := testing.AllocsPerRun(5, minute); n > 0 {
			t.Errorf("%s allocates %v times a minute", nameOf(d), n)
		}
	}
}

// BenchmarkTick is the cost of a behaviour and its pilot for one tick, in a
// full match. Read it against idle.
func BenchmarkTick(b *testing.B) {
	for _, d := range All() {
		b.Run(nameOf(d), func(b *testing.B) {
			r := newRig(b, d, shooter, usualParams(d), 1)
			r.scene.Others = slices.Repeat(r.scene.Others, 5)
			b.ReportAllocs()
			for b.Loop() {
				r.step()
			}
		})
	}
}

func TestHoldKeysChangesDirectionOnTime(t *testing.T) {
	firstHolds := map[int]bool{}
	for seed := range uint64(20) {
		ticks := newRig(t, holdKeys, shooter, "{hold: 20 ticks, until: 28s}", seed).play(30 * time.Second)
		holds := spells(ticks)
		firstHolds[holds[0].Ticks] = true
		directions := map[play.Vec]bool{}
		// The last hold is cut short by the rest.
		for _, hold := range holds[1 : len(holds)-2] {
			directions[hold.Move] = true
			if hold.Ticks != 20 {
				t.Fatalf("seed %d: a direction was held for %d ticks", seed, hold.Ticks)
			}
		}
		if len(directions) != 8 {
			t.Errorf("seed %d: it ran in %d directions", seed, len(directions))
		}
		if rest := holds[len(holds)-1]; rest.Move != (play.Vec{}) || rest.Ticks < 119 || rest.Ticks > 121 {
			t.Errorf("seed %d: it ended with %+v, not 2 s of rest", seed, rest)
		}
	}
	if len(firstHolds) < 8 {
		t.Errorf("20 bots have only %d phases", len(firstHolds))
	}
}

func TestStrafeRunsAcrossTheEnemy(t *testing.T) {
	runs := spells(newRig(t, strafe, shooter, "turn: 30 ticks", 1).play(5 * time.Second))
	if len(runs) < 10 {
		t.Fatalf("it turned %d times in 5 s", len(runs)-1)
	}
	for i, run := range runs[1 : len(runs)-1] {
		want := play.Step{Ticks: 30, Move: play.Vec{Y: -runs[i].Move.Y}, Aim: play.Aim{Mode: play.AtTarget, Target: behaviourtest.Enemy}}
		if run != want || run.Move.Length() != 1 {
			t.Errorf("got %+v, want %+v", run, want)
		}
	}
	if runs := spells(newRig(t, strafe, shooter, "turn: 0", 1).play(5 * time.Second)); len(runs) != 1 {
		t.Errorf("turn: 0 turned %d times", len(runs)-1)
	}
}

func TestSniperFiresTheSameNumberOfShotsInAnyPhase(t *testing.T) {
	for seed := range uint64(100) {
		ticks := newRig(t, sniper, shooter, "{every: 30 ticks, from: 2s, until: 10s}", seed).play(12 * time.Second)
		shots := presses(ticks, shooter.Button("fire"))
		if len(shots) != 16 || shots[0] < 119 || shots[15]-shots[0] != 15*30 {
			t.Fatalf("seed %d: shots on ticks %v", seed, shots)
		}
		if shot := ticks[shots[0]]; shot.Aim.Target != behaviourtest.Enemy || shot.Move != (play.Vec{}) {
			t.Fatalf("seed %d: it fired with %+v", seed, shot)
		}
	}
	if _, err := prepare(sniper, shooter, "{from: 2s, until: 1s}"); err == nil {
		t.Error("a sniper that stops before it starts was accepted")
	}
}

func TestMasherChangesKeysOnEveryTick(t *testing.T) {
	ticks := newRig(t, masher, shooter, "", 1).play(3 * time.Second)[4:]
	var pressed play.Buttons
	for i, step := range ticks[1:] {
		pressed |= step.Buttons
		if step.Move == ticks[i].Move {
			t.Fatalf("tick %d has the keys of the one before", i)
		}
	}
	if pressed != shooter.Button(shooter.Buttons...) {
		t.Errorf("it pressed only %b", pressed)
	}
}
