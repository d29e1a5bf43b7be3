package script

import (
	"bytes"
	"math"
	"time"

	"github.com/dop251/goja"

	"github.com/loadbot-project/loadbot/bots"
	"github.com/loadbot-project/loadbot/driver/play"
)

// queueDelayBy is the snapshot by which one must have had a queueDelay, if the settings need it. Those of a starved tick have none.
const queueDelayBy = 100

// A predictor is the whole client, with a script's functions for its rules.
type predictor struct {
	*bots.Client[goja.Value, goja.Value]
	bot *bot
	// self is nil unless the script has one.
	self goja.Callable
	// last is the newest snapshot, and others its entities, which are read only when a behaviour looks.
	last      bots.Snapshot[goja.Value]
	others    goja.Value
	snapshots int
	// lastInput is the newest input, and lastText its JSON once the same object has come twice.
	lastInput *goja.Object
	lastText  []byte
}

func (b *bot) predict(c goja.FunctionCall) goja.Value {
	r := b.js
	if b.predictor != nil || b.pilot != nil {
		r.throw("a bot may call bot.predict once, and not beside bot.step")
	}
	given := r.object(c.Argument(0), "bot.predict's argument")
	function := func(name string) goja.Callable { return r.function(given.Get(name), "bot.predict's "+name) }
	input, step, distance, send := function("input"), function("step"), function("distance"), function("send")
	p := &predictor{bot: b}
	if !isAbsent(given.Get("self")) {
		p.self = function("self")
	}
	rules := bots.Rules[goja.Value, goja.Value]{
		Tick:  time.Duration(float64(time.Second) / r.number(given.Get("tickRate"), "bot.predict's tickRate", 1, 1000)),
		Input: func(s *play.Step) goja.Value { return p.checkInput(call(input, b.stepValue(s))) },
		Step: func(state, input goja.Value) goja.Value {
			return r.checkState(call(step, state, input), "what step returns")
		},
		Distance: func(before, after goja.Value) float64 { return r.measure(distance, before, after) },
		Look:     p.look,
		Position: p.position,
	}
	config := b.config
	config.Start = b.now
	var window []any
	p.Client = bots.NewClient(config, rules, func(first int64, inputs []goja.Value) {
		window = window[:0]
		for _, input := range inputs {
			window = append(window, input)
		}
		call(send, r.ToValue(first), r.NewArray(window...))
	})
	b.predictor = p
	b.game.notePredicts(b.Group, true)
	return r.newObject(fields{"snapshot": action(p.snapshot), "state": func(goja.FunctionCall) goja.Value {
		if !p.Joined() {
			return goja.Undefined()
		}
		return p.Present()
	}})
}

func (r *runtime) checkState(state goja.Value, what string) goja.Value {
	if isAbsent(state) {
		r.throw("%s must be the player's state, not %v", what, state)
	}
	return state
}

// checkInput refuses an object that is filled anew for each tick, since the earlier inputs would be replayed with its new values.
func (p *predictor) checkInput(input goja.Value) goja.Value {
	o, isObject := input.(*goja.Object)
	if !isObject || o != p.lastInput {
		p.lastInput, p.lastText = o, nil
		return input
	}
	text, _ := o.MarshalJSON() // One that has no JSON goes unchecked.
	if p.lastText != nil && !bytes.Equal(text, p.lastText) {
		p.bot.js.throw("input has changed the object that it returned before, which is kept for replays: return a new object")
	}
	p.lastText = text
	return input
}

// measure refuses what would hide every correction.
func (r *runtime) measure(distance goja.Callable, before, after goja.Value) float64 {
	if _, isObject := before.(*goja.Object); isObject && before.SameAs(after) {
		r.throw("one object holds the state both before and after a snapshot, so no miss could show: give each snapshot a new state")
	}
	return r.number(call(distance, before, after), "what distance returns", 0, math.MaxInt32)
}

func (p *predictor) snapshot(c goja.FunctionCall) {
	b, r, s := p.bot, p.bot.js, &p.last
	given := r.object(c.Argument(0), "a snapshot")
	optional := func(field bots.Fields, name string, least, otherwise float64) float64 {
		v := given.Get(name)
		if isAbsent(v) {
			return otherwise
		}
		p.Has |= field
		return r.number(v, "a snapshot's "+name, least, math.MaxInt32)
	}
	s.Ack = int64(r.number(given.Get("ack"), "a snapshot's ack", -1, 1<<53))
	s.State, s.Cause = r.checkState(given.Get("state"), "a snapshot's state"), optionalText(given.Get("cause"))
	s.Queued = int(optional(bots.Queued, "queued", 0, float64(s.Queued)))
	s.Repeated = int(optional(bots.Repeated, "repeated", 0, float64(s.Repeated)))
	s.QueueDelay = time.Duration(optional(bots.QueueDelay, "queueDelay", -math.MaxInt32, -1) * float64(time.Millisecond))
	s.Events, p.others = nil, given.Get("others")
	if events := given.Get("events"); !isAbsent(events) {
		s.Events = b.readView(fields{"self": r.NewObject(), "events": events}).Events
	}
	p.checkFields()
	if !b.isOver() {
		p.Snapshot(b.now, *s)
		b.trackOthers(p.others)
		b.join()
		b.dropIfStalled(false)
	}
}

// checkFields ends a run whose settings need a field that the snapshots turn out to lack.
func (p *predictor) checkFields() {
	p.snapshots++
	has := p.Has
	switch p.snapshots {
	case 1:
		has |= bots.QueueDelay
	case queueDelayBy:
	default:
		return
	}
	if err := has.Check(p.bot.group.Group); err != nil {
		p.bot.abort(err)
	}
}

func (p *predictor) look(state goja.Value, view *play.View) {
	var self goja.Value
	if p.self != nil {
		self = call(p.self, state)
	} else {
		at := p.position(state)
		self = p.bot.js.newObject(fields{"position": p.bot.js.NewArray(at.X, at.Y, at.Z)})
	}
	seen := p.bot.readView(fields{"self": self, "others": p.others})
	view.Self, view.Others, p.bot.team = seen.Self, seen.Others, seen.Self.Team
}
