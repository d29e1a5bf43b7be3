package play

import "time"

// PlanDelay is how long after its view a plan can first take effect. It is
// the same in and out of process, so both give the same run.
const PlanDelay = 50 * time.Millisecond

// Buttons is a set of buttons: bit i stands for Schema.Buttons[i].
type Buttons uint32

// Events is a set of kinds of event: bit i stands for Schema.Events[i].
type Events uint32

// AimMode tells what a step aims at.
type AimMode uint8

// The ways to aim.
const (
	// KeepAim leaves the aim where it is.
	KeepAim AimMode = iota
	// AtTarget follows an entity, where the bot sees it on each tick.
	AtTarget
	// AtPoint faces a place in the world.
	AtPoint
)

// Aim is where a bot looks during a step.
type Aim struct {
	Mode   AimMode
	Target EntityID
	Point  Vec
	// Error is the standard deviation, in degrees, of a wobble that the bot
	// adds to its aim and moves on every tick.
	Error float64
}

// A Step holds keys for a while.
type Step struct {
	// Ticks is how long the step lasts, at least 1.
	Ticks int
	// Move is the direction to run in, along the world's axes. Length 1 or
	// more is full speed.
	Move    Vec
	Buttons Buttons
	Aim     Aim
}

// A Plan is what a bot does next. The bot asks for another in time for it to
// follow on, and holds the last step for as long as that one is late.
type Plan struct {
	Steps []Step
	// Wake lists the events that make the bot ask early, and drop the rest
	// of this plan for the answer.
	Wake Events
}

// A Behaviour scripts one bot.
type Behaviour interface {
	// Plan fills in plan, which is empty, to follow view. It must keep
	// neither after it returns.
	Plan(view *View, plan *Plan)
}
