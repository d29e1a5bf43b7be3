package builtin

import (
	"math/rand/v2"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
)

type holdKeysParams struct {
	Hold  play.Range     `key:"hold" default:"200ms..500ms" min:"1 tick" help:"how long each direction is held"`
	Until *play.Duration `key:"until" help:"the time in the run after which the bot rests"`
}

var holdKeys = behaviour.Define("hold-keys", "runs in one of 8 directions for a while, then in another",
	func(game play.Schema, params holdKeysParams) (behaviour.Factory, error) {
		directions := compass(game.Dimensions)
		return func(rng *rand.Rand) play.Behaviour {
			return &keyHolder{
				rng: rng, until: params.Until, hold: rhythm{span: params.Hold},
				directions: directions, current: rng.IntN(len(directions)),
			}
		}, nil
	})

type keyHolder struct {
	rng        *rand.Rand
	until      *play.Duration
	hold       rhythm
	directions []play.Vec
	current    int
}

func (k *keyHolder) Plan(view *play.View, plan *play.Plan) {
	left, resting := ticksIn(horizon, view), false
	if k.until != nil {
		if active := int((k.until.Length(view.Tick) - view.Start + view.Tick/2) / view.Tick); active <= left {
			left, resting = active, true
		}
	}
	for left > 0 {
		ticks, fresh := k.hold.take(k.rng, view.Tick, left)
		if fresh {
			k.current = another(k.rng, k.current, len(k.directions))
		}
		plan.Steps = append(plan.Steps, play.Step{Ticks: ticks, Move: k.directions[k.current]})
		left -= ticks
	}
	if resting {
		rest(view, plan)
	}
}
