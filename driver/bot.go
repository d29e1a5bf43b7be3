package driver

import (
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
)

// A Bot is one client, from its first packet to its goodbye. The tester
// reads Deadline and Status after each call of the other methods, and stops
// calling once the bot has failed, been dropped or left.
type Bot interface {
	// Receive takes a datagram, which is only valid during the call.
	Receive(now time.Duration, packet []byte)
	// Advance does the work that is due. On the real clock, now may be well
	// past the deadline.
	Advance(now time.Duration)
	// Deadline is when Advance should next be called.
	Deadline() time.Duration
	// Leave starts a goodbye. The bot stays Playing until it is Left, or
	// Dropped if the server proves to be gone, within Client.Timeout.
	Leave(now time.Duration)
	Status() Status
}

// BotConfig is what the tester gives a new bot.
type BotConfig struct {
	// Number counts bots from 0 across the whole run, all shards included.
	Number int
	// Seed derives from the run's seed, the bot and its life. All of the
	// bot's randomness must come from it.
	Seed uint64
	// Start is when the bot begins to join.
	Start time.Duration
	// JoinTimeout is how long it may try before it has Failed.
	JoinTimeout time.Duration
	Client      ClientSettings
	// Data is the bot's row of the profile's data, by column, and Saved is what
	// its setup has saved for this life. Either may be nil.
	Data, Saved map[string]string

	// Send puts a datagram on the bot's link. It keeps no reference to it.
	Send     func(packet []byte)
	Planner  Planner
	Recorder metric.Recorder

	// Track is nil unless the bot's story is kept. It takes positions, by which
	// that can be played back. A play.Tracker hands over as many as that needs.
	Track func(play.Sighting)
}

// A Planner is a bot's line to its behaviour. A bot has at most one question
// open at a time.
type Planner interface {
	// Ask requests a plan. The bot must leave the view unchanged until Answer
	// has returned that plan.
	Ask(view *play.View)
	// Answer returns the plan, once play.PlanDelay has passed since the view's
	// time and the behaviour has answered, and nil before that. The plan is
	// valid until the next Ask.
	Answer(now time.Duration) *play.Plan
}

// State is how far a bot has come.
type State uint8

// The states of a bot. The last three are final.
const (
	Joining State = iota
	Playing
	Failed
	Dropped
	Left
)

// Status is a bot's state and, if it has Failed or been Dropped, the reason. A
// bot that has Left may give a Reason and Hint too, which count against nobody.
type Status struct {
	State State
	// Reason is a short phrase that is counted as a cause, so it must not
	// vary from bot to bot. It may be the server's own words.
	Reason string
	// Hint optionally tells the user what to do about it.
	Hint string
}

// Reasons that every driver should use where they apply.
const (
	// NoAnswer is why a bot Failed that never heard from the server.
	NoAnswer = "no answer"
	// TimedOut is why a bot was Dropped when the server fell silent.
	TimedOut = "timed out"
	// TargetNotAllowed is why a bot Failed that was sent where Run.Allows forbids.
	TargetNotAllowed = "target not allowed"
)
