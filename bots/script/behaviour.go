package script

import (
	"github.com/dop251/goja"

	"github.com/loadbot-project/loadbot/bots"
	"github.com/loadbot-project/loadbot/bots/internal/declare"
	"github.com/loadbot-project/loadbot/driver/play"
)

// A stepCache keeps the object for a step, which lasts many ticks.
type stepCache struct {
	step  play.Step
	value goja.Value
}

// step is bot.step, by which a script that does not predict follows its behaviour.
func (b *bot) step(c goja.FunctionCall) goja.Value {
	if b.predictor != nil {
		b.js.throw("a bot that predicts is given its steps in input: leave bot.step out")
	}
	if b.pilot == nil {
		b.pilot = bots.NewPilot(b.config, b.game.options.Schema.Tick(), b.look)
	}
	b.view = c.Argument(0)
	b.trackView(b.view)
	return b.stepValue(b.pilot.Step(b.now))
}

// look reads the view that bot.step was given.
func (b *bot) look(view *play.View) {
	given := fields{"self": b.js.NewObject()}
	if !isAbsent(b.view) {
		o := b.js.object(b.view, "bot.step's argument")
		given = fields{"self": o.Get("self"), "others": o.Get("others")}
	}
	seen := b.readView(given)
	view.Self, view.Others, b.team = seen.Self, seen.Others, seen.Self.Team
}

// readView reads entities and events as a program spells them.
func (b *bot) readView(given fields) *play.View {
	view, _, err := declare.ParseView(must(b.js.newObject(given).MarshalJSON()), &b.game.schema)
	if err != nil {
		b.js.throw("%v", err)
	}
	return view
}

func (b *bot) stepValue(current *play.Step) goja.Value {
	r, step := b.js, *current
	step.Ticks = 0
	if b.lastStep.value != nil && b.lastStep.step == step {
		return b.lastStep.value
	}
	var buttons []any
	for _, name := range declare.NamesIn(uint32(step.Buttons), b.game.schema.Buttons) {
		buttons = append(buttons, name)
	}
	f := fields{"move": r.newVector(step.Move), "buttons": r.NewArray(buttons...)}
	switch aim := step.Aim; aim.Mode {
	case play.AtTarget:
		f["aim"] = r.newObject(fields{"target": uint32(aim.Target), "error": aim.Error})
	case play.AtPoint:
		f["aim"] = r.newObject(fields{"point": r.newVector(aim.Point), "error": aim.Error})
	}
	b.lastStep = stepCache{step, r.newObject(f)}
	return b.lastStep.value
}

func (r *runtime) newVector(v play.Vec) *goja.Object {
	return r.newObject(fields{"x": v.X, "y": v.Y, "z": v.Z})
}
