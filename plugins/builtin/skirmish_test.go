package builtin

import (
	"slices"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour/behaviourtest"
)

func TestSkirmishGoesToTheObjectiveAndWeavesThere(t *testing.T) {
	escorts := 0
	for seed := range uint64(10) {
		r := newRig(t, skirmish, shooter, "", seed)
		r.speed = 5.5
		r.play(7 * time.Second)
		ticks := r.play(5 * time.Second)
		if off := r.scene.Others[behaviourtest.Objective].Position.Sub(r.scene.Self.Position).Length(); off > farthestCover+2 {
			t.Errorf("seed %d: it ended %.1f m from the objective", seed, off)
		} else if off < nearestCover {
			escorts++
		}
		reversals := 0
		for i, step := range ticks[1:] {
			if step.Move.Add(ticks[i].Move).Length() < 1.42 { // over a right angle
				reversals++
			}
		}
		if reversals < 4 {
			t.Errorf("seed %d: it turned sharply %d times in 5 s", seed, reversals)
		}
	}
	if escorts < 3 || escorts > 8 {
		t.Errorf("%d of 10 stayed by the objective: some should escort it, and some cover them", escorts)
	}
}

func TestSkirmishReactsAfterAbout200ms(t *testing.T) {
	const trials = 200
	var total time.Duration
	for seed := range uint64(trials) {
		r := newRig(t, skirmish, shooter, "", seed)
		enemy := &r.scene.Others[behaviourtest.Enemy]
		enemy.Visible = false
		if shots := presses(r.play(time.Second+time.Duration(seed)*tick), shooter.Button("fire")); len(shots) > 0 {
			t.Fatalf("seed %d: it fired at a hidden enemy", seed)
		}
		enemy.Visible = true
		r.notice("enemy_seen")
		ticks := r.play(time.Second)
		first := presses(ticks, shooter.Button("fire"))[0]
		took := time.Duration(first) * tick
		total += took
		if took < 140*time.Millisecond || took > 320*time.Millisecond {
			t.Errorf("seed %d: it reacted in %v", seed, took)
		}
		if want := (play.Aim{Mode: play.AtTarget, Target: enemy.ID, Error: 2}); ticks[first].Aim != want {
			t.Errorf("seed %d: it fired with the aim %+v", seed, ticks[first].Aim)
		}
	}
	if mean := total / trials; mean < 185*time.Millisecond || mean > 220*time.Millisecond {
		t.Errorf("its mean reaction is %v", mean)
	}
}

func TestSkirmishMovesItsAimOnEveryTick(t *testing.T) {
	r := newRig(t, skirmish, shooter, "", 1)
	r.play(time.Second)
	var last float64
	for i := range 600 {
		r.scene.Others[behaviourtest.Enemy].Visible = i > 300
		r.step()
		across, _ := r.pilot.Wobble()
		if across == last {
			t.Fatalf("the aim stood still on tick %d", i)
		}
		last = across
	}
}

func TestSkirmishUsesWhatIsReady(t *testing.T) {
	abilities := shooter.Button("rocket", "dash", "shield", "heal")
	for name, c := range map[string]struct {
		params string
		stats  []float64
		want   play.Buttons
	}{
		"wounded":      {"", []float64{50, 20, 0, 0, 0, 0}, abilities},
		"healthy":      {"", []float64{200, 20, 0, 0, 0, 0}, shooter.Button("rocket", "dash", "shield")},
		"cooling down": {"", []float64{50, 20, 3, 0, 3, 3}, shooter.Button("dash")},
		"forbidden":    {"abilities: false", []float64{50, 20, 0, 0, 0, 0}, 0},
	} {
		r := newRig(t, skirmish, shooter, c.params, 1)
		r.scene.Self.Stats = c.stats
		var used play.Buttons
		for range 60 {
			r.notice("hurt")
			for _, step := range r.play(time.Second) {
				used |= step.Buttons & abilities
			}
		}
		if used != c.want {
			t.Errorf("%s: it used %07b, want %07b", name, used, c.want)
		}
	}
}

func TestSkirmishReloadsBetweenFights(t *testing.T) {
	r := newRig(t, skirmish, shooter, "", 1)
	r.scene.Self.Stats[shooter.Stat("ammo")] = 3
	if n := len(presses(r.play(3*time.Second), shooter.Button("reload"))); n > 0 {
		t.Errorf("it reloaded %d times in a fight", n)
	}
	r.scene.Others[behaviourtest.Enemy].Alive = false
	if len(presses(r.play(time.Second), shooter.Button("reload"))) == 0 {
		t.Error("it did not reload after the fight")
	}
}

func TestSkirmishLetsGoWhenItDies(t *testing.T) {
	r := newRig(t, skirmish, shooter, "", 1)
	r.play(time.Second)
	r.scene.Self.Alive = false
	r.notice("died")
	if after := spells(r.play(2 * time.Second)[8:]); len(after) > 0 {
		t.Errorf("dead, it did %+v", after)
	}
}

func TestSkirmishTriesAnotherWayWhenItGetsNowhere(t *testing.T) {
	r := newRig(t, skirmish, shooter, "", 1)
	r.scene.Others[behaviourtest.Enemy].Alive = false
	ticks := r.play(3 * time.Second)
	sideways := slices.ContainsFunc(ticks, func(s play.Step) bool { return s.Move.Y <= 0 && s.Move.X != 0 })
	if jumps := presses(ticks, shooter.Button("jump")); !sideways || len(jumps) == 0 {
		t.Errorf("went sideways: %t; jumped on ticks %v", sideways, jumps)
	}
}

func TestSkirmishPumpsATriggerThatDoesNotRepeat(t *testing.T) {
	game := behaviourtest.Platformer
	ticks := newRig(t, skirmish, game, "", 1).play(10 * time.Second)
	for button, least := range map[string]int{"fire": 50, "jump": 3, "hook": 3} {
		if n := len(presses(ticks, game.Button(button))); n < least {
			t.Errorf("it pressed %s %d times", button, n)
		}
	}
}
