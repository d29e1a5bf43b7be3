// Package builtin holds the behaviours that ship with loadbot. They use what a
// game's schema has, and do without the rest.
//
// They are written like any plugin's, but take Define and its companions from
// package behaviour, since package plugins links gRPC.
package builtin

import (
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
)

// All returns the built-in behaviours.
func All() []behaviour.Definition {
	return []behaviour.Definition{idle, holdKeys, strafe, sniper, skirmish, masher, sequence}
}

// horizon is how far ahead a plan reaches, so that a bot asks about three
// times a second.
const horizon = 330 * time.Millisecond

// ticksIn returns the nearest number of ticks to d, and at least 1.
func ticksIn(d time.Duration, view *play.View) int {
	return max(1, int((d+view.Tick/2)/view.Tick))
}

// follow aims at an entity, or leaves the aim alone if there is none.
func follow(e *play.Entity, errorDegrees float64) play.Aim {
	if e == nil {
		return play.Aim{}
	}
	return play.Aim{Mode: play.AtTarget, Target: e.ID, Error: errorDegrees}
}
