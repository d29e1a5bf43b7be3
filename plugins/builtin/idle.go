package builtin

import (
	"math/rand/v2"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/plugins"
)

var idle = plugins.Define("idle", "stands still and presses nothing",
	func(play.Schema, struct{}) (plugins.Factory, error) {
		return func(*rand.Rand) play.Behaviour { return plugins.Func(rest) }, nil
	})

func rest(view *play.View, plan *play.Plan) {
	plan.Steps = append(plan.Steps, play.Step{Ticks: ticksIn(horizon, view)})
}
