package script

import (
	"strconv"

	"github.com/dop251/goja"

	"github.com/loadbot-project/loadbot/driver/play"
)

// A story wants positions far more often than a behaviour wants views, so these read them in place, and leave all checks to readView.

// maxTracked bounds the others in a story, whatever length a list claims.
const maxTracked = 256

// member returns a property or an element, or undefined if there is none.
func member(v goja.Value, name string) goja.Value {
	if o, isObject := v.(*goja.Object); isObject {
		if found := o.Get(name); found != nil {
			return found
		}
	}
	return goja.Undefined()
}

func numberIn(v goja.Value, name string) float64 {
	if found := member(v, name); goja.IsNumber(found) {
		return found.ToFloat()
	}
	return 0
}

func positionOf(entity goja.Value) play.Vec {
	position := member(entity, "position")
	return play.Vec{X: numberIn(position, "0"), Y: numberIn(position, "1"), Z: numberIn(position, "2")}
}

// position is the player's in a state.
func (p *predictor) position(state goja.Value) play.Vec {
	if p.self != nil {
		return positionOf(call(p.self, state))
	}
	return play.Vec{X: numberIn(state, "x"), Y: numberIn(state, "y"), Z: numberIn(state, "z")}
}

// trackOthers takes a list of entities, if there is one.
func (b *bot) trackOthers(others goja.Value) {
	if isAbsent(others) || !b.tracker.OthersDue(b.now) {
		return
	}
	for i := range int(min(numberIn(others, "length"), maxTracked)) {
		other := member(others, strconv.Itoa(i))
		if alive := member(other, "alive"); isAbsent(alive) || alive.ToBoolean() {
			b.tracker.Other(b.now, play.EntityID(numberIn(other, "id")), b.team != 0 && numberIn(other, "team") == float64(b.team), positionOf(other))
		}
	}
}

// trackView takes the argument of bot.step.
func (b *bot) trackView(view goja.Value) {
	if !isAbsent(view) && b.tracker.PredictedDue(b.now) {
		b.tracker.Predicted(b.now, positionOf(member(view, "self")))
		b.trackOthers(member(view, "others"))
	}
}
