// This plugin offers one behaviour, camper. Build it, and name it in a profile:
//
//	behaviour: {command: [./camper], name: camper, params: {range: 25}}
package main

import (
	"math/rand/v2"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/plugins"
)

type params struct {
	Range float64    `key:"range" default:"15" min:"1" help:"how near an enemy must be, in metres"`
	Burst play.Range `key:"burst" default:"200ms..400ms" min:"1 tick" help:"how long it fires for"`
}

// A camper scripts one bot.
type camper struct {
	params
	rng  *rand.Rand
	fire play.Buttons
	wake play.Events
}

func (c *camper) Plan(view *play.View, plan *play.Plan) {
	step := play.Step{Ticks: c.Burst.Draw(c.rng, view.Tick)}
	enemy := view.NearestEnemy()
	if enemy == nil {
		plan.Steps, plan.Wake = append(plan.Steps, step), c.wake
		return
	}
	step.Aim = play.Aim{Mode: play.AtTarget, Target: enemy.ID, Error: 1}
	if offset := enemy.Position.Sub(view.Self.Position); enemy.Visible && offset.Length() < c.Range {
		step.Buttons = c.fire
	} else {
		step.Move = offset.Unit()
	}
	plan.Steps = append(plan.Steps, step, play.Step{Ticks: 3, Move: step.Move, Aim: step.Aim})
}

func prepare(game play.Schema, p params) (plugins.Factory, error) {
	fire, wake := game.Button("fire"), game.Event("hurt", "enemy_seen")
	return func(rng *rand.Rand) play.Behaviour {
		return &camper{params: p, rng: rng, fire: fire, wake: wake}
	}, nil
}

func main() {
	plugins.Serve(plugins.Define("camper", "walks until an enemy is in range, then stands and fires", prepare))
}
