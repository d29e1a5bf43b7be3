package teeworlds

import (
	"math"

	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/wire"
	"github.com/loadbot-project/loadbot/driver/play"
)

const (
	// cursorDistance is how far from the player the cursor is held, in the game's units.
	cursorDistance = 200
	// deadZone is the least sideways movement that presses a key.
	deadZone = 0.2
	// jumpAbove is the upward movement that counts as a jump.
	jumpAbove = 0.5
	// clickTicks is how long a held trigger stays down before it is pulled
	// again, since the pistol fires once a click, and at most every 125 ms.
	clickTicks = 6
)

// controls turns the steps of a plan into a player's keys and mouse.
type controls struct {
	input wire.Input
	// angle is the aim without its wobble, anticlockwise from the right.
	angle float64
	// downFor counts the ticks for which the trigger has been down.
	downFor int
}

func (c *controls) follow(step *play.Step, wobble float64, w *world) {
	c.input.Direction = 0
	if math.Abs(step.Move.X) > deadZone {
		c.input.Direction = int32(math.Copysign(1, step.Move.X))
	}
	c.input.Jump = step.Buttons&buttonJump != 0 || step.Move.Z > jumpAbove
	c.input.Hook = step.Buttons&buttonHook != 0
	c.trigger(step.Buttons&buttonFire != 0)
	c.aim(step.Aim, wobble, w)

	emptied := w.weapon == c.input.Weapon && w.ammunition == 0
	if emptied || !w.players[w.self].shown {
		c.input.Weapon = wire.Gun // which reloads by itself
	}
}

func (c *controls) trigger(wanted bool) {
	wanted = wanted && c.downFor < clickTicks
	if wanted != (c.downFor > 0) {
		c.input.Fire++
	}
	c.downFor++
	if !wanted {
		c.downFor = 0
	}
}

func (c *controls) aim(aim play.Aim, wobble float64, w *world) {
	point, known := aim.Point, aim.Mode == play.AtPoint
	if aim.Mode == play.AtTarget && aim.Target < wire.MaxClients {
		point, known = w.players[aim.Target].position, w.players[aim.Target].shown
	}
	if known {
		towards := point.Sub(w.players[w.self].position)
		c.angle = math.Atan2(towards.Z, towards.X)
	}
	up, right := math.Sincos(c.angle + wobble)
	c.input.AimX, c.input.AimY = int32(math.Round(right*cursorDistance)), int32(math.Round(-up*cursorDistance))
}
