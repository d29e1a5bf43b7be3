// Package play is the language between a bot and the behaviour that scripts
// it: the bot shows a View, and the behaviour answers with a Plan.
package play

import "time"

// A Schema names what one game's views and plans contain. Views and plans
// hold indexes into its lists, so a behaviour looks its names up once, before
// the run, and can play any game that has them.
type Schema struct {
	// Game is the driver's name.
	Game       string
	Dimensions Dimensions
	// Buttons has at most 32 names, such as "fire" and "jump".
	Buttons []string
	// Stats names the numbers that an entity carries, such as "health".
	Stats []string
	// Events has at most 32 names, such as "hurt" and "died".
	Events []string
	// Kinds names the sorts of entity, such as "player" and "objective".
	Kinds []string
}

// Dimensions tells along which axes things move. X and Y span the ground and
// Z points up, so a game seen from the side has X and Z.
type Dimensions struct{ X, Y, Z bool }

// A Vec is a position in metres, a velocity in metres a second, or a direction.
type Vec struct{ X, Y, Z float64 }

// An EntityID identifies an entity within one bot's views.
type EntityID uint32

// An Entity is a player or thing as the bot sees it, which for all but the bot
// itself is in the past.
type Entity struct {
	ID EntityID
	// Kind indexes Schema.Kinds.
	Kind int
	// Team counts from 1. Team 0 is no team: such a player is everyone's enemy.
	Team int
	// Position is the centre of the body.
	Position Vec
	Velocity Vec
	// Visible is false when something blocks the bot's line of sight.
	Visible bool
	// Alive is false for a player who waits to respawn.
	Alive bool
	// Stats is indexed like Schema.Stats. It ends early where the bot does
	// not know the rest.
	Stats []float64
}

// An Event is something that happened to the bot.
type Event struct {
	// Kind indexes Schema.Events.
	Kind int
	// Time counts from the start of the run.
	Time time.Duration
	// Other is the other party, such as the enemy that came into sight, or
	// the bot itself when there is none.
	Other EntityID
	// Value is the event's size, such as the damage taken.
	Value float64
}

// A View is what a bot knows at one moment.
type View struct {
	// Time is when the view was taken, counted from the start of the run.
	Time time.Duration
	// Start is when the plan that answers this view is expected to begin:
	// at least PlanDelay after Time.
	Start time.Duration
	// Tick is the length of the ticks that steps are counted in.
	Tick   time.Duration
	Self   Entity
	Others []Entity
	// Events holds what has happened since the last view, oldest first.
	Events []Event
}
