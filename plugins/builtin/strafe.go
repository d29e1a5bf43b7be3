package builtin

import (
	"math/rand/v2"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
)

type strafeParams struct {
	Turn play.Range `key:"turn" default:"500ms..1500ms" help:"the time between reversals; 0 never turns"`
}

var strafe = behaviour.Define("strafe", "runs sideways to the nearest enemy, back and forth, and never fires",
	func(game play.Schema, params strafeParams) (behaviour.Factory, error) {
		return func(rng *rand.Rand) play.Behaviour {
			return &strafer{rng: rng, dimensions: game.Dimensions, turn: rhythm{span: params.Turn}, side: either(rng)}
		}, nil
	})

type strafer struct {
	rng        *rand.Rand
	dimensions play.Dimensions
	turn       rhythm
	side       float64 // 1 is left, -1 right
}

func (s *strafer) Plan(view *play.View, plan *play.Plan) {
	var ahead play.Vec
	enemy := view.NearestEnemy()
	if enemy != nil {
		ahead = heading(view, enemy.Position)
	}
	for left := ticksIn(horizon, view); left > 0; {
		ticks, turned := left, false
		if s.turn.span != (play.Range{}) {
			ticks, turned = s.turn.take(s.rng, view.Tick, left)
		}
		if turned {
			s.side = -s.side
		}
		plan.Steps = append(plan.Steps, play.Step{
			Ticks: ticks, Move: leftOf(ahead, s.dimensions).Scale(s.side), Aim: follow(enemy, 0),
		})
		left -= ticks
	}
}
