package builtin

import (
	"math"
	"math/rand/v2"

	"github.com/loadbot-project/loadbot/driver/play"
)

// compass returns the directions that four keys can give: eight on the ground,
// or in the plane of a game seen from the side, and two along a line.
func compass(d play.Dimensions) []play.Vec {
	east, north := play.Vec{X: 1}, play.Vec{Y: 1}
	switch {
	case d.Y:
	case d.Z:
		north = play.Vec{Z: 1}
	default:
		return []play.Vec{east, east.Scale(-1)}
	}
	var directions []play.Vec
	for _, keys := range [][2]float64{{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}} {
		directions = append(directions, east.Scale(keys[0]).Add(north.Scale(keys[1])).Unit())
	}
	return directions
}

// another draws a number below n that is not last.
func another(rng *rand.Rand, last, n int) int { return (last + 1 + rng.IntN(n-1)) % n }

// either draws 1 or -1.
func either(rng *rand.Rand) float64 { return float64(rng.IntN(2)*2 - 1) }

// anyDirection draws a direction in the plane that the game is played in.
func anyDirection(rng *rand.Rand, d play.Dimensions) play.Vec {
	sin, cos := math.Sincos(2 * math.Pi * rng.Float64())
	if d.Y {
		return play.Vec{X: cos, Y: sin}
	}
	return play.Vec{X: cos, Z: sin}
}

// heading returns the direction to run in from the bot to a place.
func heading(view *play.View, to play.Vec) play.Vec {
	offset := to.Sub(view.Self.Position)
	offset.Z = 0
	return offset.Unit()
}

// leftOf turns a heading a quarter to the left. A game seen from the side has
// no left, so there it only runs along X.
func leftOf(ahead play.Vec, d play.Dimensions) play.Vec {
	switch {
	case !d.Y:
		return play.Vec{X: 1}
	case ahead == play.Vec{}:
		return play.Vec{Y: 1}
	}
	return play.Vec{X: -ahead.Y, Y: ahead.X}
}

// glance looks along a direction, far enough for the bot's own movement to
// change the aim little.
func glance(view *play.View, direction play.Vec, errorDegrees float64) play.Aim {
	const distance = 50
	return play.Aim{Mode: play.AtPoint, Point: view.Self.Position.Add(direction.Scale(distance)), Error: errorDegrees}
}
