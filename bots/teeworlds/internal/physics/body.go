// Package physics carries a Teeworlds player forward from the last state that the server sent.
//
// The server keeps a copy of each player that goes on alone, with the same keys held and the
// default tuning, and sends a new state only when the two part. So a client that
// moves such a copy by the same rules knows where the player is.
package physics

import "math"

// A vec is in the game's units, with y down. The server's rounding depends on 32-bit floats.
type vec struct{ x, y float32 }

func (a vec) plus(b vec) vec      { return vec{a.x + b.x, a.y + b.y} }
func (a vec) minus(b vec) vec     { return vec{a.x - b.x, a.y - b.y} }
func (a vec) times(k float32) vec { return vec{a.x * k, a.y * k} }
func (a vec) length() float32     { return float32(math.Sqrt(float64(a.x*a.x + a.y*a.y))) }
func (a vec) unit() vec           { return a.times(1 / a.length()) }

func round(v float32) int { return int(math.Round(float64(v))) }

// A Point is a position in whole units, or a velocity in 256ths of a unit a tick.
type Point struct{ X, Y int32 }

const fine = 256

func (p Point) over(k float32) vec { return vec{float32(p.X) / k, float32(p.Y) / k} }

func point(v vec) Point { return Point{int32(round(v.x)), int32(round(v.y))} }

// A Body is a player at one tick, as a snapshot has it.
type Body struct {
	Tick               int32
	Position, Velocity Point
	// Direction is the key that is held: -1 for left, 1 for right, or 0.
	Direction int32
	Hook      Hook
}

// A Hook is a player's grappling hook.
type Hook struct {
	State int32
	// OnPlayer says that it holds a player and not a wall.
	OnPlayer      bool
	Position, Aim Point
}

// The states of a hook that matter. In any other it pulls at nothing.
const (
	retracted = -1
	flying    = 4
	holding   = 5
)

// The default tuning, in units and ticks.
const (
	radius   = 14
	gravity  = 0.5
	maxSpeed = 200

	hookReach, hookSpeed    = 380, 80
	hookPull, hookPullsUpTo = 3, 15
	hookSlack               = 46
	dragFrom, dragRange     = 11, 40
	dragCurvature           = 1.4
)

// footing is how a player's keys act, on the ground or in the air.
type footing struct{ topSpeed, acceleration, friction float32 }

var onGround, inAir = footing{10, 2, 0.5}, footing{5, 1.5, 0.95}

// Step moves the body on by one tick.
func (b *Body) Step(m *Map) {
	position, velocity := b.Position.over(1), b.Velocity.over(fine)
	feet := inAir
	if below := position.y + radius + 5; m.blocks(vec{position.x - radius, below}) || m.blocks(vec{position.x + radius, below}) {
		feet = onGround
	}
	velocity = vec{feet.steer(velocity.x, float32(b.Direction)), velocity.y + gravity}
	if b.Hook.State == flying {
		b.Hook.fly(m, position)
	}
	if b.Hook.State == holding && !b.Hook.OnPlayer {
		velocity = pull(velocity, b.Hook.Position.over(1).minus(position), float32(b.Direction))
	}
	if velocity.length() > maxSpeed {
		velocity = velocity.unit().times(maxSpeed)
	}

	// A fast player covers less ground sideways than its velocity says.
	drag := float32(math.Pow(dragCurvature, float64(max(velocity.length()-dragFrom, 0)/dragRange)))
	position, velocity = m.slide(position, vec{velocity.x / drag, velocity.y})
	velocity.x *= drag
	b.Tick, b.Position, b.Velocity = b.Tick+1, point(position), point(velocity.times(fine))
}

// steer gives the speed sideways after a tick. A key never slows a player who is already too fast.
func (f footing) steer(speed, key float32) float32 {
	if key == 0 {
		return speed * f.friction
	}
	along := speed * key
	return key * max(along, min(along+f.acceleration, f.topSpeed))
}

// fly moves the hook until it meets a wall, or the end of its chain.
func (h *Hook) fly(m *Map, holder vec) {
	from := h.Position.over(1)
	to := from.plus(h.Aim.over(fine).times(hookSpeed))
	// A hook that begins far out of reach is from a damaged snapshot, and would take long to follow.
	if max(from.minus(holder).length()-maxSpeed, to.minus(holder).length()) > hookReach {
		h.State = retracted
		return
	}
	way := to.minus(from)
	steps := int(way.length()) + 1
	for i := range steps + 1 {
		to = from.plus(way.times(float32(i) / float32(steps)))
		if m.blocks(to) {
			h.State = holding
			break
		}
	}
	if m.at(to) == unhookable {
		h.State = retracted
	}
	h.Position = point(to)
}

// pull gives the velocity after a chain has pulled, which it does best upwards and with the key that is held.
func pull(velocity, chain vec, key float32) vec {
	if chain.length() <= hookSlack {
		return velocity
	}
	force, grip := chain.unit().times(hookPull), vec{0.75, 1}
	if force.x*key > 0 {
		grip.x = 0.95
	}
	if force.y > 0 {
		grip.y = 0.3
	}
	if pulled := velocity.plus(vec{force.x * grip.x, force.y * grip.y}); pulled.length() < max(hookPullsUpTo, velocity.length()) {
		return pulled
	}
	return velocity
}

// slide moves a player in steps of under a unit. A wall ends the movement along the axis that meets it.
func (m *Map) slide(position, velocity vec) (_, _ vec) {
	steps := int(velocity.length()) + 1
	for range steps {
		step := velocity.times(1 / float32(steps))
		if m.touches(position.plus(step)) {
			stopsX, stopsY := m.touches(position.plus(vec{x: step.x})), m.touches(position.plus(vec{y: step.y}))
			if stopsX || !stopsY { // A corner stops both.
				step.x, velocity.x = 0, 0
			}
			if stopsY || !stopsX {
				step.y, velocity.y = 0, 0
			}
		}
		position = position.plus(step)
	}
	return position, velocity
}

func (m *Map) touches(centre vec) bool {
	left, right, top, bottom := centre.x-radius, centre.x+radius, centre.y-radius, centre.y+radius
	return m.blocks(vec{left, top}) || m.blocks(vec{right, top}) || m.blocks(vec{left, bottom}) || m.blocks(vec{right, bottom})
}
