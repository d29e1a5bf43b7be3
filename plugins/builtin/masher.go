package builtin

import (
	"math/rand/v2"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
)

var masher = behaviour.Define("masher", "changes its keys and aim on every tick: the worst case for repeated inputs",
	func(game play.Schema, _ struct{}) (behaviour.Factory, error) {
		directions, buttons := compass(game.Dimensions), game.Button(game.Buttons...)
		return func(rng *rand.Rand) play.Behaviour {
			current := rng.IntN(len(directions))
			return behaviour.Func(func(view *play.View, plan *play.Plan) {
				for range ticksIn(horizon, view) {
					current = another(rng, current, len(directions))
					plan.Steps = append(plan.Steps, play.Step{
						Ticks: 1, Move: directions[current], Buttons: play.Buttons(rng.Uint32()) & buttons,
						Aim: glance(view, anyDirection(rng, game.Dimensions), 0),
					})
				}
			})
		}, nil
	})
