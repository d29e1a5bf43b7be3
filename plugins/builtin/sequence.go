package builtin

import (
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
)

type sequenceParams struct {
	Steps   []scriptStep  `key:"steps" help:"what to do, in order: hold, aim, fire, ability, wait, loop or choose"`
	Repeat  bool          `key:"repeat" default:"true" help:"whether to start again after the last step, or rest"`
	Restart []string      `key:"restart_on" help:"events that send the bot back to the first step, such as spawned"`
	Stagger play.Duration `key:"stagger" default:"500ms" help:"each bot first waits up to this long, so that they do not act in unison"`
}

var sequence = behaviour.Define("sequence", "follows steps written in the profile",
	func(game play.Schema, params sequenceParams) (behaviour.Factory, error) {
		c := compiler{game}
		script, stepsErr := c.block("steps", params.Steps)
		restart, restartErr := c.events("restart_on", params.Restart)
		if err := errors.Join(stepsErr, restartErr); err != nil {
			return nil, err
		}
		top := frame{block: script, again: forEver}
		if !params.Repeat {
			top.again = 0
		}
		return func(rng *rand.Rand) play.Behaviour {
			return &sequencer{
				rng: rng, dimensions: game.Dimensions, top: top, restart: restart,
				stagger: params.Stagger, facing: play.Vec{X: 1},
			}
		}, nil
	})

const forEver = -1

// A frame is a block of steps that a sequencer is part of the way through.
type frame struct {
	block []node
	next  int
	again int // how many more times it runs, or forEver
}

type sequencer struct {
	rng        *rand.Rand
	dimensions play.Dimensions
	top        frame
	restart    play.Events
	stagger    play.Duration

	started bool
	stack   []frame
	keys    keys
	left    int // ticks for which keys is still held
	gaze    gaze
	glanced play.Vec // the direction that a random gaze drew
	facing  play.Vec // which way forward is
}

func (s *sequencer) Plan(view *play.View, plan *play.Plan) {
	if !s.started || view.Happened(s.restart) {
		s.stack, s.keys, s.left, s.gaze = append(s.stack[:0], s.top), keys{}, 0, gaze{}
	}
	if !s.started {
		s.started, s.left = true, play.Range{High: s.stagger}.Draw(s.rng, view.Tick)
	}
	plan.Wake = s.restart

	for room := ticksIn(horizon, view); room > 0; {
		if s.left == 0 {
			if ability := s.begin(view); ability != 0 {
				// The release is in the same plan, so a late plan never holds the button.
				plan.Steps = append(plan.Steps, s.step(view, 1, ability))
				room--
			}
		}
		ticks := max(1, min(s.left, room))
		plan.Steps = append(plan.Steps, s.step(view, ticks, 0))
		s.left, room = s.left-ticks, room-ticks
	}
}

// begin starts the next action, and returns the button to tap first, if any.
func (s *sequencer) begin(view *play.View) play.Buttons {
	action := s.nextAction()
	if action == nil {
		s.keys, s.left = keys{}, ticksIn(horizon, view)
		return 0
	}
	s.keys, s.left = action.keys, max(1, action.length.Draw(s.rng, view.Tick))
	return action.ability
}

// nextAction walks on to a step that takes time, or returns nil at the end.
func (s *sequencer) nextAction() *node {
	for len(s.stack) > 0 {
		f := &s.stack[len(s.stack)-1]
		if f.next == len(f.block) {
			f.next = 0
			if f.again == 0 {
				s.stack = s.stack[:len(s.stack)-1]
			} else if f.again != forEver {
				f.again--
			}
			continue
		}
		n := &f.block[f.next]
		f.next++
		if n.aim != nil {
			s.gaze, s.glanced = *n.aim, anyDirection(s.rng, s.dimensions)
		}
		switch {
		case n.body != nil:
			s.stack = append(s.stack, frame{block: n.body, again: n.times - 1})
		case n.options != nil:
			s.stack = append(s.stack, frame{block: n.options[s.pick(n.weights)]})
		case n.ability != 0 || n.length != play.Range{}:
			return n
		}
	}
	return nil
}

// pick draws an index, given running totals of the weights.
func (s *sequencer) pick(totals []float64) int {
	drawn := (1 - s.rng.Float64()) * totals[len(totals)-1] // above 0, so a weight of 0 is never hit
	i, _ := slices.BinarySearch(totals, drawn)
	return i
}

func (s *sequencer) step(view *play.View, ticks int, tapped play.Buttons) play.Step {
	aim := s.look(view)
	move := s.keys.world.Add(s.facing.Scale(s.keys.forward)).Add(leftOf(s.facing, s.dimensions).Scale(s.keys.left))
	return play.Step{Ticks: ticks, Move: move.Unit(), Buttons: s.keys.buttons | tapped, Aim: aim}
}

// look returns the aim for this view, and turns forward towards it.
func (s *sequencer) look(view *play.View) (aim play.Aim) {
	var target *play.Entity
	switch s.gaze.mode {
	case gazeEnemy:
		target = view.NearestEnemy()
	case gazeKind:
		target = view.Nearest(s.gaze.kind)
	case gazeRandom:
		aim = glance(view, s.glanced, s.gaze.error)
	case gazePoint:
		aim = play.Aim{Mode: play.AtPoint, Point: s.gaze.point, Error: s.gaze.error}
	}
	place := aim.Point
	if target != nil {
		aim, place = follow(target, s.gaze.error), target.Position
	}
	if towards := heading(view, place); aim.Mode != play.KeepAim && towards != (play.Vec{}) {
		s.facing = towards
	}
	return aim
}
