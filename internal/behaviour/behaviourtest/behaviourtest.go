// Package behaviourtest has the games, views and parameters that tests of
// behaviours share.
package behaviourtest

import (
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/syntax"
)

// Tick is the tick of every View here.
const Tick = time.Second / 60

// Shooter has all that a built-in behaviour can use.
var Shooter = play.Schema{
	Game: "shooter", Dimensions: play.Dimensions{X: true, Y: true, Z: true},
	Buttons: []string{"fire", "jump", "reload", "rocket", "dash", "shield", "heal"},
	Stats:   []string{"health", "ammo", "rocket_cooldown", "dash_cooldown", "shield_cooldown", "heal_cooldown"},
	Events:  []string{"hurt", "died", "spawned", "enemy_seen"},
	Kinds:   []string{"player", "objective"},
}

// Platformer is seen from the side, and numbers its buttons differently.
var Platformer = play.Schema{
	Game: "platformer", Dimensions: play.Dimensions{X: true, Z: true},
	Buttons: []string{"hook", "jump", "fire"}, Kinds: []string{"player"},
}

// Bare has no names at all.
var Bare = play.Schema{Game: "bare", Dimensions: play.Dimensions{X: true}}

// The entities of View, as IDs and as indexes of View.Others.
const (
	Friend = iota
	Enemy
	Objective
)

// View returns a moment in Shooter: the bot at the origin, an enemy in sight
// 10 m to the east, and the objective 20 m to the north.
func View() *play.View {
	return &play.View{
		Start: play.PlanDelay, Tick: Tick,
		Self: play.Entity{ID: 9, Team: 1, Alive: true, Visible: true, Stats: []float64{200, 20, 0, 0, 0, 0}},
		Others: []play.Entity{
			{ID: Friend, Team: 1, Position: play.Vec{X: -2}, Alive: true, Visible: true, Stats: []float64{200}},
			{ID: Enemy, Team: 2, Position: play.Vec{X: 10}, Alive: true, Visible: true, Stats: []float64{200}},
			{ID: Objective, Kind: 1, Position: play.Vec{Y: 20}, Alive: true, Visible: true},
		},
	}
}

// Params reads parameters from YAML, placing each as "params:LINE". It panics
// if the text is not YAML.
func Params(text string) *config.Value {
	var found config.Faults
	params := syntax.ParseYAML("params", []byte(text), 1<<20, &found)
	if params == nil {
		panic(found)
	}
	return params
}

// IsSound reports whether a profile could hold the text as parameters.
func IsSound(text string) bool {
	var found config.Faults
	syntax.ParseYAML("params", []byte(text), 1<<20, &found)
	return len(found) == 0
}
