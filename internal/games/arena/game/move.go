package game

// move lets a body fall and travel for a tick, and stops it at the terrain.
func move(r *Rules, body *Body, outside *Outside) {
	from := body.Position
	body.Velocity.Z -= r.perTick(gravity)
	body.Position = from.Add(r.travel(body.Velocity)).Add(outside.Push)
	body.Grounded = false
	if r.terrain.furnished {
		ridePlatform(r, body, outside.Tick)
		for _, wall := range r.terrain.walls {
			if solid := wall.grownBy(shapes[Player]); solid.contains(body.Position) {
				stopAt(body, from, solid)
			}
		}
		confine(&body.Position.X, &body.Velocity.X, boundX)
		confine(&body.Position.Y, &body.Velocity.Y, boundY)
	}
	if body.Position.Z <= 0 {
		land(body, 0)
	}
}

func land(body *Body, height int32) {
	body.Position.Z, body.Velocity.Z, body.Grounded = height, 0, true
}

// ridePlatform lifts a body onto the platform, which is only a step high, and
// carries it along.
func ridePlatform(r *Rules, body *Body, tick int64) {
	deck := shapes[Platform]
	if !deck.at(Vec{Y: platformY}).spansY(body.Position) || body.Position.Z > platformTop || body.Velocity.Z > 0 {
		return
	}
	if platform := r.platformAt(tick); deck.at(platform).spansX(body.Position) {
		body.Position.X += platform.X - r.platformAt(tick-1).X
		land(body, platformTop)
	}
}

// stopAt puts a body back on the face of solid through which it came, so that
// it slides along.
func stopAt(body *Body, from Vec, solid box) {
	switch {
	case from.Z >= solid.max.Z:
		land(body, solid.max.Z)
	case !solid.spansX(from):
		body.Position.X, body.Velocity.X = max(solid.min.X, min(from.X, solid.max.X)), 0
	case !solid.spansY(from):
		body.Position.Y, body.Velocity.Y = max(solid.min.Y, min(from.Y, solid.max.Y)), 0
	}
}

func confine(position, velocity *int32, bound int32) {
	if abs(*position) > bound {
		*position, *velocity = max(-bound, min(*position, bound)), 0
	}
}

// Reach is how far along either axis a solid entity can be from a player that it touches.
const Reach = 3 * Metre

// InSquare reports whether v is at most so long along X, and along Y.
func (v Vec) InSquare(reach int32) bool {
	return max(uint32(v.X+reach), uint32(v.Y+reach)) <= uint32(2*reach)
}

// Repel returns the push that takes a body out of the door, the payload and
// the players among the solid poses. The server gives it the last tick's poses, and a
// client the newest that it has, so the two agree about whatever stands still.
func Repel(r *Rules, self Entity, body Body, poses []Pose) Vec {
	var push Vec
	if !r.terrain.furnished {
		return push
	}
	for e := range poses {
		other := &poses[e]
		apart := body.Position.Sub(other.Position)
		if !apart.InSquare(Reach) || Entity(e) == self || !other.Alive || other.Kind == Platform {
			continue
		}
		solid := shapes[other.Kind].grownBy(shapes[Player])
		if !solid.contains(apart) {
			continue
		}
		out := wayOut(solid, apart)
		// A player stops whoever runs into them, but shoves nobody.
		if other.Kind != Player || int64(out.X)*int64(body.Velocity.X)+int64(out.Y)*int64(body.Velocity.Y) < 0 {
			push = push.Add(out)
		}
	}
	return push
}

// wayOut returns the shortest level move from p to the outside of solid.
func wayOut(solid box, p Vec) Vec {
	nearer := func(a, b int32) int32 {
		if abs(a) < abs(b) {
			return a
		}
		return b
	}
	x, y := nearer(solid.min.X-p.X, solid.max.X-p.X), nearer(solid.min.Y-p.Y, solid.max.Y-p.Y)
	if abs(x) < abs(y) {
		return Vec{X: x}
	}
	return Vec{Y: y}
}
