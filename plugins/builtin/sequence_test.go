package builtin

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour/behaviourtest"
)

var (
	east, west   = play.Vec{X: 1}, play.Vec{X: -1}
	north, south = play.Vec{Y: 1}, play.Vec{Y: -1}
)

func TestSequenceDoesWhatIsWritten(t *testing.T) {
	fire, jump, dash := shooter.Button("fire"), shooter.Button("jump"), shooter.Button("dash")
	atEnemy := play.Aim{Mode: play.AtTarget, Target: behaviourtest.Enemy, Error: 1.5}
	atObjective := play.Aim{Mode: play.AtTarget, Target: behaviourtest.Objective}
	atPoint := play.Aim{Mode: play.AtPoint, Point: play.Vec{X: -5, Z: 2}}

	for steps, want := range map[string][]play.Step{
		"{hold: north, for: 1s}, {wait: 100ms}, {hold: [south, jump], for: 3 ticks}": {
			{Ticks: 60, Move: north}, {Ticks: 6}, {Ticks: 3, Move: south, Buttons: jump},
		},
		"{hold: [north, east], for: 1 tick}": {{Ticks: 1, Move: play.Vec{X: math.Sqrt2 / 2, Y: math.Sqrt2 / 2}}},
		"{aim: enemy, error: 1.5}, {fire: 500ms}, {hold: left, fire: 2 ticks}": {
			{Ticks: 30, Buttons: fire, Aim: atEnemy}, {Ticks: 2, Move: north, Buttons: fire, Aim: atEnemy},
		},
		"{aim: objective, hold: forward, for: 5 ticks}, {aim: keep, hold: right, for: 5 ticks}": {
			{Ticks: 5, Move: north, Aim: atObjective}, {Ticks: 5, Move: east},
		},
		"{aim: [-5, 0, 2], hold: back, for: 5 ticks}": {{Ticks: 5, Move: east, Aim: atPoint}},
		"{ability: dash}, {ability: dash, hold: west}": {
			{Ticks: 1, Buttons: dash}, {Ticks: 1}, {Ticks: 1, Move: west, Buttons: dash}, {Ticks: 1, Move: west},
		},
		"{times: 2, loop: [{hold: east, for: 2 ticks}, {times: 3, loop: [{hold: west, for: 9 ticks}]}]}, {fire: 1 tick}": {
			{Ticks: 2, Move: east}, {Ticks: 27, Move: west}, {Ticks: 2, Move: east}, {Ticks: 27, Move: west}, {Ticks: 1, Buttons: fire},
		},
	} {
		got := spells(newRig(t, sequence, shooter, "{repeat: false, steps: ["+steps+"]}", 1).play(5 * time.Second))
		if diff := cmp.Diff(want, got[:len(got)-1], cmpopts.EquateApprox(0, 1e-9)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", steps, diff)
		}
		if rest := got[len(got)-1]; rest.Ticks < 180 || rest.Buttons != 0 || rest.Move != (play.Vec{}) {
			t.Errorf("%s ends with %+v, not with a rest", steps, rest)
		}
	}
}

func TestSequenceTakesAnyLetterCase(t *testing.T) {
	const params = "{Restart-On: Hurt, STEPS: [{Aim: Enemy, Hold: [Left, JUMP], For: 1s}, {Aim: Objective, Ability: Dash}]}"
	got := newRig(t, sequence, shooter, params, 1).play(3 * time.Second)
	if want := newRig(t, sequence, shooter, strings.ToLower(params), 1).play(3 * time.Second); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", spells(got), spells(want))
	}
}

func TestSequenceSeenFromTheSide(t *testing.T) {
	const params = "{repeat: false, steps: [{hold: left, for: 2 ticks}, {hold: [up, fire], for: 2 ticks}]}"
	got := spells(newRig(t, sequence, behaviourtest.Platformer, params, 1).play(time.Second))
	want := []play.Step{{Ticks: 2, Move: west}, {Ticks: 2, Move: play.Vec{Z: 1}, Buttons: behaviourtest.Platformer.Button("fire")}}
	if diff := cmp.Diff(want, got[:2]); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestSequenceDrawsChoicesAndDurations(t *testing.T) {
	const params = `steps:
- choose:
  - {weight: 0, steps: [{hold: south, for: 1 tick}]}
  - {weight: 3, steps: [{hold: east, for: 2..5 ticks}]}
  - {steps: [{hold: west, for: 2..5 ticks}]}
- wait: 1 tick`
	counts, lengths := map[play.Vec]float64{}, map[int]bool{}
	all := spells(newRig(t, sequence, shooter, params, 1).play(5 * time.Minute))
	for _, spell := range all[:len(all)-1] {
		if spell.Move != (play.Vec{}) {
			counts[spell.Move]++
			lengths[spell.Ticks] = true
		}
	}
	if odds := counts[east] / counts[west]; odds < 2.7 || odds > 3.3 || counts[south] > 0 {
		t.Errorf("weights of 0, 3 and 1 gave %v", counts)
	}
	if want := map[int]bool{2: true, 3: true, 4: true, 5: true}; !cmp.Equal(lengths, want) {
		t.Errorf("2..5 ticks gave %v", lengths)
	}
}

func TestSequenceRestartsOnAnEvent(t *testing.T) {
	const params = "{restart_on: hurt, steps: [{ability: shield}, {loop: [{hold: east, for: 1m}]}]}"
	r := newRig(t, sequence, shooter, params, 1)
	shield := shooter.Button("shield")
	r.play(time.Second)
	r.notice("spawned")
	if got := presses(r.play(time.Second), shield); len(got) > 0 {
		t.Errorf("another event restarted it, on ticks %v", got)
	}
	r.notice("hurt")
	if got := presses(r.play(time.Second), shield); len(got) != 1 || got[0] > 8 {
		t.Errorf("after the event, it shielded on ticks %v", got)
	}
}

func TestSequenceStaggersItsBots(t *testing.T) {
	starts := func(params string) int {
		seen := map[int]bool{}
		for seed := range uint64(30) {
			seen[presses(newRig(t, sequence, shooter, params, seed).play(time.Second), shooter.Button("fire"))[0]] = true
		}
		return len(seen)
	}
	if n := starts("steps: [{fire: 1s}]"); n < 12 {
		t.Errorf("30 bots started on %d ticks", n)
	}
	if n := starts("{stagger: 0, steps: [{fire: 1s}]}"); n != 1 {
		t.Errorf("with no stagger, 30 bots started on %d ticks", n)
	}
}

var badSequences = map[string]string{
	"":                                 "steps: it needs a step that takes time",
	"steps: [{aim: enemy}]":            "steps: it needs a step that takes time",
	"steps: [{loop: []}]":              "steps.0.loop: it needs a step that takes time",
	"steps: [fire]":                    "steps.0: expected a block",
	"steps: {fire: 1s}":                "steps: expected a list",
	"steps: [{}]":                      "steps.0: the step is empty",
	"steps: [~]":                       "steps.0: an item of the list is empty",
	"steps: [{hodl: east}]":            `steps.0: unknown key "hodl": did you mean "hold"?`,
	"steps: [{hold: east}]":            "steps.0.hold: say for how long",
	"steps: [{hold: est, for: 1s}]":    `steps.0.hold.0: shooter has no direction or button "est": did you mean`,
	"steps: [{wait: 2}]":               "steps.0.wait: ",
	"steps: [{wait: 0}]":               "write 1 tick or more",
	"steps: [{wait: 2s..1s}]":          "steps.0.wait: ",
	"steps: [{wait: 1s, fire: 1s}]":    "cannot have both fire and wait",
	"steps: [{ability: rockt}]":        `steps.0.ability: shooter has no button "rockt": did you mean "rocket"?`,
	"steps: [{aim: moon, wait: 1s}]":   `no target "moon": choose from keep, enemy, random, player or objective`,
	"steps: [{aim: [1, 2], wait: 1s}]": "or a point as [x, y, z]",
	"steps: [{error: 1, wait: 1s}]":    "steps.0.error: it goes with aim",
	"steps: [{times: 2, wait: 1s}]":    "steps.0.times: it goes with loop",

	"steps: [{aim: [1, 2, NaN], wait: 1s}]":                 "steps.0.aim: ",
	"steps: [{hold: east, loop: [{wait: 1s}]}]":             "steps.0.hold: it cannot go with loop",
	"steps: [{loop: [{wait: 1s}]}, {fire: 1s}]":             "steps.0: the loop never ends",
	"steps: [{choose: [{weight: 0, steps: [{wait: 1s}]}]}]": "steps.0.choose: it needs an option with a weight above 0",
	"steps: [{choose: [{weight: 2}]}]":                      "steps.0.choose.0.steps: it needs a step",
	"{steps: [{wait: 1s}], restart_on: [spawn]}":            `restart_on.0: shooter has no event "spawn": did you mean "spawned"?`,
	"steps: [{ability: fly}, {wait: 1s}, {ability: swim}]":  "\nparameter steps.2.ability: ",
}

func TestSequenceNamesTheBadStep(t *testing.T) {
	for params, want := range badSequences {
		if _, err := prepare(sequence, shooter, params); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", params, err, want)
		}
	}
}

// FuzzSequence holds that an accepted script neither spins nor makes a bad plan.
func FuzzSequence(f *testing.F) {
	f.Add(usualParams(sequence))
	f.Add("{restart_on: hurt, repeat: false, steps: [{ability: dash, aim: [1, 2, 3], error: 9}, {fire: 0.1 ticks..1s}]}")
	for params := range badSequences {
		f.Add(params)
	}
	f.Fuzz(func(t *testing.T, params string) {
		if !behaviourtest.IsSound(params) {
			return
		}
		if _, err := prepare(sequence, shooter, params); err != nil {
			return
		}
		r := newRig(t, sequence, shooter, params, 1)
		r.play(2 * time.Second)
		r.notice("hurt")
		r.play(2 * time.Second)
	})
}
