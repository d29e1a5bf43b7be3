package builtin

import (
	"math/rand/v2"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
)

type skirmishParams struct {
	Reaction  play.Range `key:"reaction" default:"150ms..250ms" max:"5s" help:"the time from seeing an enemy to turning on it"`
	Error     float64    `key:"error" default:"2" min:"0" max:"180" help:"the standard deviation of its aim, in degrees"`
	Abilities bool       `key:"abilities" default:"true" help:"whether it uses rocket, dash, shield, heal and hook"`
}

var skirmish = behaviour.Define("skirmish", "plays like a person: goes for the objective, strafes, shoots and uses its abilities",
	func(game play.Schema, params skirmishParams) (behaviour.Factory, error) {
		kit := newKit(game, params.Abilities)
		return func(rng *rand.Rand) play.Behaviour {
			return &skirmisher{
				skirmishParams: params, kit: kit, rng: rng,
				side: either(rng), weave: rhythm{span: weaveSpan},
				legs: legs{rng: rng, dimensions: game.Dimensions, objective: game.Kind("objective")},
			}
		}, nil
	})

var weaveSpan = play.Range{
	Low:  play.Duration{Time: 250 * time.Millisecond},
	High: play.Duration{Time: 900 * time.Millisecond},
}

const (
	// fightingRange is how near a visible enemy must be to be fought, in metres.
	fightingRange = 30
	// tap is how long a finger stays on a key, and off it between presses.
	tap = 65 * time.Millisecond
)

type skirmisher struct {
	skirmishParams
	*kit
	rng   *rand.Rand
	legs  legs
	weave rhythm
	side  float64 // of the weave: 1 is left, -1 right

	fighting bool
	foe      play.EntityID
	reactAt  time.Duration // when it turns on its foe
}

func (s *skirmisher) Plan(view *play.View, plan *play.Plan) {
	if !view.Self.Alive {
		s.fighting = false
		s.legs.forget()
		plan.Wake = s.spawned
		rest(view, plan)
		return
	}
	foe := s.chooseFoe(view)
	plan.Wake = s.died
	if foe == nil {
		plan.Wake |= s.alarms
	}

	course, sway := s.legs.steer(view, foe)
	across := leftOf(course.Unit(), s.legs.dimensions)
	aim := glance(view, course.Unit(), s.Error)
	if foe != nil {
		across = leftOf(heading(view, foe.Position), s.legs.dimensions)
	}
	tapped, held := s.choose(s.rng, view, foe, s.legs.blocked(view))

	// Plans vary in length, so that bots that joined together drift apart.
	length := ticksIn(horizon+time.Duration(s.rng.Int64N(int64(horizon/2))), view)
	reaction := int((s.reactAt - view.Start) / view.Tick) // in ticks from the plan's start
	for done, beat := 0, 0; done < length; beat++ {
		most := ticksIn(tap, view)
		if foe != nil && done < reaction {
			most = min(most, reaction-done)
		}
		ticks, turned := s.weave.take(s.rng, view.Tick, most)
		if turned {
			s.side = -s.side
		}
		step := play.Step{Ticks: ticks, Move: course.Add(across.Scale(s.side * sway)).Unit(), Aim: aim}
		if foe == nil {
			step.Buttons = s.buttonsAt(beat, tapped, held)
		} else if done >= reaction {
			step.Aim = follow(foe, s.Error)
			step.Buttons = s.buttonsAt(beat, tapped, held) | s.trigger(beat)
		}
		plan.Steps = append(plan.Steps, step)
		done += ticks
	}
}

// chooseFoe stays with an enemy for as long as it can be fought. A new one
// takes a reaction time, counted from the view that showed it.
func (s *skirmisher) chooseFoe(view *play.View) *play.Entity {
	inReach := func(e *play.Entity) bool {
		return e != nil && e.Alive && e.Visible && e.Position.Sub(view.Self.Position).Length() < fightingRange
	}
	for i := range view.Others {
		if other := &view.Others[i]; s.fighting && other.ID == s.foe && inReach(other) {
			return other
		}
	}
	foe := view.NearestEnemy()
	if s.fighting = inReach(foe); !s.fighting {
		return nil
	}
	s.foe = foe.ID
	s.reactAt = view.Time + time.Duration(s.Reaction.Draw(s.rng, view.Tick))*view.Tick
	return foe
}
