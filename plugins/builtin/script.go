package builtin

import (
	"errors"
	"fmt"
	"slices"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/behaviour"
	"github.com/loadbot-project/loadbot/internal/config"
)

// A scriptStep is one step of a sequence, as the user writes it.
type scriptStep struct {
	Aim     []string     `key:"aim" help:"what to aim at, until the next aim. Any step may have it, and by itself it takes no time"`
	Error   *float64     `key:"error" min:"0" max:"180" help:"the standard deviation of that aim, in degrees"`
	Hold    []string     `key:"hold" help:"the directions and buttons to press. It goes with 'for', 'fire' or 'ability'"`
	For     *play.Range  `key:"for" min:"1 tick" help:"how long to hold them"`
	Fire    *play.Range  `key:"fire" min:"1 tick" help:"how long to hold the fire button"`
	Wait    *play.Range  `key:"wait" min:"1 tick" help:"how long to press nothing"`
	Ability *string      `key:"ability" help:"any button to tap, with one tick down and one tick up"`
	Loop    []scriptStep `key:"loop" help:"steps to repeat"`
	Times   *int         `key:"times" min:"1" help:"how often to repeat them. Without it, the loop never ends"`
	Choose  []option     `key:"choose" help:"options, of which one is drawn at random"`
}

type option struct {
	Weight float64      `key:"weight" default:"1" min:"0" max:"1000000000" help:"how likely the option is, against the others"`
	Steps  []scriptStep `key:"steps" help:"what the option does"`
}

// A node is a step with its names looked up. It is an action, a loop or a choice.
type node struct {
	aim *gaze // nil keeps the aim

	length  play.Range // zero unless it is an action
	keys    keys
	ability play.Buttons

	body  []node
	times int // 0 is for ever

	options [][]node
	weights []float64 // running totals
}

// keys is what an action holds down.
type keys struct {
	world   play.Vec
	forward float64
	left    float64
	buttons play.Buttons
}

// A gaze is what a sequence aims at.
type gaze struct {
	mode  gazeMode
	kind  int
	point play.Vec
	error float64
}

type gazeMode uint8

const (
	gazeKeep gazeMode = iota
	gazeEnemy
	gazeRandom
	gazeKind
	gazePoint
)

var gazeNames = []string{gazeKeep: "keep", gazeEnemy: "enemy", gazeRandom: "random"}

// A compiler checks a script against a game. Each path that it takes is the
// dotted place of the thing in the parameters.
type compiler struct{ game play.Schema }

// block compiles steps, which must take time so that no loop can spin.
func (c compiler) block(path string, steps []scriptStep) ([]node, error) {
	nodes, faults := make([]node, len(steps)), make([]error, len(steps))
	takesTime := false
	for i, step := range steps {
		place := fmt.Sprintf("%s.%d", path, i)
		if nodes[i], faults[i] = c.step(place, step); faults[i] == nil && step.endless() && i < len(steps)-1 {
			faults[i] = behaviour.ParamErrorf(place, "the loop never ends, so no later step would run: give it times")
		}
		takesTime = takesTime || len(step.verbs()) > 0
	}
	if err := errors.Join(faults...); err != nil || takesTime {
		return nodes, err
	}
	return nil, behaviour.ParamErrorf(path, "it needs a step that takes time, such as {hold: forward, for: 1s}")
}

func (s scriptStep) endless() bool { return s.Loop != nil && s.Times == nil }

// verbs lists the keys that decide how long a step lasts.
func (s scriptStep) verbs() (given []string) {
	present := []bool{s.For != nil, s.Fire != nil, s.Wait != nil, s.Ability != nil, s.Loop != nil, s.Choose != nil}
	for i, verb := range []string{"for", "fire", "wait", "ability", "loop", "choose"} {
		if present[i] {
			given = append(given, verb)
		}
	}
	return given
}

func (s scriptStep) check(path string) error {
	switch verbs := s.verbs(); {
	case len(verbs) > 1:
		return behaviour.ParamErrorf(path, "a step cannot have both %s and %s: make them two steps", verbs[0], verbs[1])
	case s.Hold != nil && (s.Loop != nil || s.Choose != nil):
		return behaviour.ParamErrorf(path+".hold", "it cannot go with %s: put it in the steps inside", verbs[0])
	case s.Hold != nil && s.For == nil && s.Fire == nil && s.Ability == nil:
		return behaviour.ParamErrorf(path+".hold", "say for how long, as in {hold: forward, for: 1s}")
	case s.Times != nil && s.Loop == nil:
		return behaviour.ParamErrorf(path+".times", "it goes with loop, which this step lacks")
	case s.Error != nil && s.Aim == nil:
		return behaviour.ParamErrorf(path+".error", "it goes with aim, which this step lacks")
	case len(verbs) == 0 && s.Aim == nil:
		return behaviour.ParamErrorf(path, "the step is empty: give it hold, aim, fire, ability, wait, loop or choose")
	}
	return nil
}

func (c compiler) step(path string, s scriptStep) (n node, err error) {
	if err = s.check(path); err != nil {
		return n, err
	}
	if s.Aim != nil {
		if n.aim, err = c.gaze(path+".aim", s.Aim, s.Error); err != nil {
			return n, err
		}
	}
	if n.keys, err = c.keys(path+".hold", s.Hold); err != nil {
		return n, err
	}
	switch {
	case s.For != nil:
		n.length = *s.For
	case s.Wait != nil:
		n.length = *s.Wait
	case s.Fire != nil:
		var fire play.Buttons
		fire, err = c.button(path+".fire", "fire")
		n.length, n.keys.buttons = *s.Fire, n.keys.buttons|fire
	case s.Ability != nil:
		n.ability, err = c.button(path+".ability", *s.Ability)
	case s.Loop != nil:
		n.body, err = c.block(path+".loop", s.Loop)
		if s.Times != nil {
			n.times = *s.Times
		}
	case s.Choose != nil:
		n.options, n.weights, err = c.choice(path+".choose", s.Choose)
	}
	return n, err
}

func (c compiler) choice(path string, options []option) (blocks [][]node, weights []float64, err error) {
	total := 0.0
	var faults []error
	for i, option := range options {
		block, err := c.block(fmt.Sprintf("%s.%d.steps", path, i), option.Steps)
		total += option.Weight
		blocks, weights, faults = append(blocks, block), append(weights, total), append(faults, err)
	}
	if total == 0 {
		faults = append(faults, behaviour.ParamErrorf(path, "it needs an option with a weight above 0"))
	}
	return blocks, weights, errors.Join(faults...)
}

func (c compiler) button(path, name string) (play.Buttons, error) {
	if i := config.Index(c.game.Buttons, name); i >= 0 {
		return 1 << i, nil
	}
	return 0, c.lacks(path, "button", name, c.game.Buttons)
}

func (c compiler) events(path string, names []string) (events play.Events, err error) {
	for i, name := range names {
		kind := config.Index(c.game.Events, name)
		if kind < 0 {
			return 0, c.lacks(fmt.Sprintf("%s.%d", path, i), "event", name, c.game.Events)
		}
		events |= 1 << kind
	}
	return events, nil
}

func (c compiler) lacks(path, what, name string, known []string) error {
	if len(known) == 0 {
		return behaviour.ParamErrorf(path, "%s has no %ss", c.game.Game, what)
	}
	return behaviour.ParamErrorf(path, "%s has no %s %s: %s", c.game.Game, what, units.Quote(name), units.Suggest(name, known))
}

type direction struct {
	name string
	keys keys
}

// directions returns the ways that a bot can be told to run in this game.
func (c compiler) directions() []direction {
	east, west := keys{world: play.Vec{X: 1}}, keys{world: play.Vec{X: -1}}
	all := []direction{{"forward", keys{forward: 1}}, {"back", keys{forward: -1}}, {"east", east}, {"west", west}}
	if !c.game.Dimensions.Y {
		return append(all, direction{"left", west}, direction{"right", east},
			direction{"up", keys{world: play.Vec{Z: 1}}}, direction{"down", keys{world: play.Vec{Z: -1}}})
	}
	return append(all, direction{"left", keys{left: 1}}, direction{"right", keys{left: -1}},
		direction{"north", keys{world: play.Vec{Y: 1}}}, direction{"south", keys{world: play.Vec{Y: -1}}})
}

func (c compiler) keys(path string, names []string) (held keys, err error) {
	directions := c.directions()
	var known []string
	for _, d := range directions {
		known = append(known, d.name)
	}
	for i, name := range names {
		if button := config.Index(c.game.Buttons, name); button >= 0 {
			held.buttons |= 1 << button
		} else if d := config.Index(known, name); d >= 0 {
			k := directions[d].keys
			held.world, held.forward, held.left = held.world.Add(k.world), held.forward+k.forward, held.left+k.left
		} else {
			return held, c.lacks(fmt.Sprintf("%s.%d", path, i), "direction or button", name, append(known, c.game.Buttons...))
		}
	}
	return held, nil
}

func (c compiler) gaze(path string, words []string, errorDegrees *float64) (*gaze, error) {
	g := &gaze{}
	if errorDegrees != nil {
		g.error = *errorDegrees
	}
	switch len(words) {
	case 1:
		if mode := config.Index(gazeNames, words[0]); mode >= 0 {
			g.mode = gazeMode(mode)
		} else if g.mode, g.kind = gazeKind, config.Index(c.game.Kinds, words[0]); g.kind < 0 {
			return nil, c.lacks(path, "target", words[0], slices.Concat(gazeNames, c.game.Kinds))
		}
	case 3:
		g.mode = gazePoint
		for i, part := range []*float64{&g.point.X, &g.point.Y, &g.point.Z} {
			var err error
			if *part, err = units.ParseFloat(words[i]); err != nil {
				return nil, behaviour.ParamErrorf(path, "%w", err)
			}
		}
		if g.point.Length() > 1e9 {
			return nil, behaviour.ParamErrorf(path, "the point is too far away: the limit is 1e9 metres")
		}
	default:
		return nil, behaviour.ParamErrorf(path, "expected a target such as enemy, or a point as [x, y, z]")
	}
	return g, nil
}
