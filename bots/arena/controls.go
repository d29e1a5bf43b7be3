package arena

import (
	"math"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
)

func metres(v game.Vec) play.Vec {
	return play.Vec{X: float64(v.X) / game.Metre, Y: float64(v.Y) / game.Metre, Z: float64(v.Z) / game.Metre}
}

func angleOf(radians float64) game.Angle {
	return game.Angle(int64(math.Round(radians * (1 << 15 / math.Pi))))
}

// A keyboard quantises steps. It keeps the last movement, which most repeat.
type keyboard struct {
	x, y float64
	keys game.Keys
}

func (k *keyboard) press(step *play.Step) game.Keys {
	if x, y := step.Move.X, step.Move.Y; x != k.x || y != k.y {
		*k = keyboard{x: x, y: y}
		if x != 0 || y != 0 {
			k.keys.Throttle = uint8(math.Round(game.FullThrottle * min(math.Sqrt(x*x+y*y), 1)))
			k.keys.Heading = uint8((angleOf(math.Atan2(y, x)) + 1<<7) >> 8)
		}
	}
	k.keys.Buttons = game.Buttons(step.Buttons % (1 << game.ButtonCount))
	return k.keys
}

// turnTo aims at what the client sees, never at the server's truth.
func (c *client) turnTo(now time.Duration, aim *play.Aim) {
	avatar := c.predictor.Present()
	eye := game.Eye(avatar.Position)
	var towards play.Vec
	switch {
	case aim.Mode == play.AtPoint:
		towards = aim.Point.Sub(metres(eye))
	case aim.Mode == play.AtTarget && int64(aim.Target) < int64(c.rules.Entities()):
		target := c.scene.pose(c.seenBy(now, c.predictor.Newest()+1), game.Entity(aim.Target))
		if target.Kind == game.Absent {
			return
		}
		towards = metres(target.Centre().Sub(eye))
	default:
		return
	}
	// A shot leaves from where the step ends.
	towards = towards.Sub(metres(avatar.Velocity).Scale(c.rules.Tick.Seconds()))
	level := math.Sqrt(towards.X*towards.X + towards.Y*towards.Y)
	c.aim = game.Aim{Yaw: angleOf(math.Atan2(towards.Y, towards.X)), Pitch: angleOf(math.Atan2(towards.Z, level))}
}

// wobbled is the aim with this tick's error of the hand.
func (c *client) wobbled() game.Aim {
	across, up := c.pilot.Wobble()
	return game.Aim{Yaw: c.aim.Yaw + angleOf(across), Pitch: c.aim.Pitch + angleOf(up)}
}
