package arena

import (
	"maps"
	"testing"

	"github.com/loadbot-project/loadbot/driver/play"
)

// counting tallies the events that a script's views bring.
func counting(events map[string]int, then script) script {
	return func(view *play.View) play.Step {
		for _, event := range view.Events {
			events[schema.Events[event.Kind]]++
		}
		return then(view)
	}
}

func TestEachEventIsToldOnce(t *testing.T) {
	shooters, victim := map[string]int{}, map[string]int{}
	(&rig{scripts: map[int]script{
		0: counting(shooters, firing), 2: counting(shooters, firing), 1: counting(victim, pressing()),
	}}).play(t, duel, "duration=3s")
	if want := map[string]int{"spawned": 2, "hit": 10, "killed": 1}; !maps.Equal(shooters, want) {
		t.Errorf("the shooters were told %v, want %v", shooters, want)
	}
	if victim["died"] != 1 || victim["spawned"] != 1 || victim["hurt"] < 5 || victim["hurt"] > 10 {
		t.Errorf("the victim was told %v", victim)
	}
}

func TestBotsSeeOthersInThePast(t *testing.T) {
	var runnerAt, seenAt float64
	(&rig{scripts: map[int]script{
		1: func(view *play.View) play.Step {
			runnerAt = view.Self.Position.Y - view.Self.Velocity.Y*view.Time.Seconds()
			return play.Step{Move: play.Vec{Y: 1}}
		},
		0: func(view *play.View) play.Step {
			if runner := view.NearestEnemy(); runner != nil {
				seenAt = runner.Position.Y - runner.Velocity.Y*view.Time.Seconds()
			}
			return play.Step{}
		},
	}}).play(t, duel, "duration=3s")
	// The runner leads the server by 60 ms and its queue, and is seen 60 ms and the interpolation behind it.
	if behind := (runnerAt - seenAt) / 5.5; behind < 0.220 || behind > 0.280 {
		t.Errorf("the runner is seen %.0f ms behind where it sees itself", 1000*behind)
	}
}
