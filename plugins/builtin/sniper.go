package builtin

import (
	"math"
	"math/rand/v2"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
)

type sniperParams struct {
	Every play.Range     `key:"every" default:"400ms..800ms" min:"2 ticks" help:"the time between shots"`
	From  play.Duration  `key:"from" default:"0s" help:"the time in the run at which it opens fire"`
	Until *play.Duration `key:"until" help:"the time in the run at which it stops"`
	Error float64        `key:"error" default:"0" min:"0" max:"180" help:"the standard deviation of its aim, in degrees"`
}

var sniper = behaviour.Define("sniper", "stands still, tracks the nearest enemy and fires single shots",
	func(game play.Schema, params sniperParams) (behaviour.Factory, error) {
		if from, until := params.From, params.Until; until != nil && until.Time <= from.Time && until.Ticks <= from.Ticks {
			return nil, behaviour.ParamErrorf("until", "it must be later than from, or no shot is fired")
		}
		fire := game.Button("fire")
		return func(rng *rand.Rand) play.Behaviour {
			return &marksman{sniperParams: params, rng: rng, fire: fire, next: -1}
		}, nil
	})

// A marksman counts time in whole ticks since From, so that the number of its
// shots depends neither on rounding nor on how its pacer stretches the ticks.
type marksman struct {
	sniperParams
	rng  *rand.Rand
	fire play.Buttons
	next int // when the next shot is due; -1 before the first plan
}

func (m *marksman) Plan(view *play.View, plan *play.Plan) {
	from := m.From.Length(view.Tick)
	now := int(math.Round(float64(view.Start-from) / float64(view.Tick)))
	stop := math.MaxInt
	if m.Until != nil {
		stop = int(math.Round(float64(m.Until.Length(view.Tick)-from) / float64(view.Tick)))
	}
	// Each bot has its own phase. One that joined late or was frozen does not
	// make up for the shots that it missed.
	length := ticksIn(horizon, view)
	if m.next < 0 || m.next < now-length {
		m.next = max(0, now) + m.rng.IntN(m.interval(view))
	}

	aim := follow(view.NearestEnemy(), m.Error)
	end := now + length
	for gap := 0; m.next < min(stop, end); gap = 1 {
		if wait := max(gap, m.next-now); wait > 0 {
			plan.Steps = append(plan.Steps, play.Step{Ticks: wait, Aim: aim})
			now += wait
		}
		plan.Steps = append(plan.Steps, play.Step{Ticks: 1, Aim: aim, Buttons: m.fire})
		now++
		m.next += m.interval(view)
	}
	// The last step may be held, so it must not fire.
	plan.Steps = append(plan.Steps, play.Step{Ticks: max(1, end-now), Aim: aim})
}

func (m *marksman) interval(view *play.View) int { return max(2, m.Every.Draw(m.rng, view.Tick)) }
