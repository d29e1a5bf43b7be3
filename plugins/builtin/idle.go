package builtin

import (
	"math/rand/v2"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
)

var idle = behaviour.Define("idle", "stands still and presses nothing",
	func(play.Schema, struct{}) (behaviour.Factory, error) {
		return func(*rand.Rand) play.Behaviour { return behaviour.Func(rest) }, nil
	})

func rest(view *play.View, plan *play.Plan) {
	plan.Steps = append(plan.Steps, play.Step{Ticks: ticksIn(horizon, view)})
}
