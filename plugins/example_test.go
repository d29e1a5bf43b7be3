package plugins_test

import (
	"fmt"
	"math/rand/v2"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/plugins"
)

// eastward walks east for half a second at a time.
var eastward = plugins.Func(func(_ *play.View, plan *play.Plan) {
	plan.Steps = append(plan.Steps, play.Step{Ticks: 30, Move: play.Vec{X: 1}})
})

func ExampleFunc() {
	var plan play.Plan
	eastward.Plan(&play.View{}, &plan)
	fmt.Println(plan.Steps[0].Ticks, plan.Steps[0].Move.X)
	// Output: 30 1
}

// This is the whole of a plugin's main function.
func ExampleServe() {
	plugins.Serve(plugins.Define("eastward", "walks east", func(play.Schema, struct{}) (plugins.Factory, error) {
		return func(*rand.Rand) play.Behaviour { return eastward }, nil
	}))
}
