package driver

import "time"

// Pacer names a way of steering a client's lead on the server.
type Pacer string

// The pacers.
const (
	Fixed    Pacer = "fixed"
	Decay    Pacer = "decay"
	Adaptive Pacer = "adaptive"
)

// ClientSettings is a group's client block, checked and with its defaults.
type ClientSettings struct {
	// Timeout is the silence after which a bot counts itself dropped.
	Timeout time.Duration
	Pacer   Pacer
	// MaxDilation is the most that a step may differ from a tick: 0.05 is 5%.
	MaxDilation float64
	// BufferDecay is how fast the target depth falls, in inputs a second.
	BufferDecay float64
	// MinBuffer and MaxBuffer bound the target depth, in inputs.
	MinBuffer, MaxBuffer int
	// StartLead starts the bot half a round trip and MinBuffer ticks ahead.
	// Without it, the server runs the first input as it arrives.
	StartLead bool
	// Window is the most unacknowledged inputs in a packet.
	Window int
	// Redundancy, above 0, sends the last so many inputs in place of the window.
	Redundancy int
	// Frame is the time between rendered frames. At 0, each step is a frame.
	Frame time.Duration
	// Interpolation is how far behind the newest snapshot others are drawn.
	Interpolation time.Duration
	// ClockDrift is how much too fast the bot's clock runs: 2e-4 is 200 ppm.
	ClockDrift float64
	// PredictImpactsBelow is the round trip above which no hit is predicted.
	PredictImpactsBelow time.Duration
	Pause               Pause
}

// Pause freezes a bot now and then, as a loading screen or a collector would.
type Pause struct {
	// For is the length of each pause; at 0 there are none.
	For time.Duration
	// Every is the time from one pause to the next; at 0 there is only one.
	Every time.Duration
	// At is when the first begins. At 0, each bot draws a time within Every.
	At time.Duration
}

// Starved names what a server does for a player whose input is missing.
type Starved string

// The answers to a missing input.
const (
	Repeat Starved = "repeat"
	Wait   Starved = "wait"
)

// ServerSettings is a profile's server block, checked and with its defaults.
type ServerSettings struct {
	Tick time.Duration
	// SnapshotEvery is in ticks.
	SnapshotEvery int
	MatchSize     int
	Map           string
	Starved       Starved
	// MaxQueue is the most inputs that wait for one player.
	MaxQueue int
	// Timeout is the silence after which a player is dropped.
	Timeout   time.Duration
	MaxRewind time.Duration
	// Extrapolate lets clients whose view is older than MaxRewind guess ahead.
	Extrapolate bool
	// Damage is false when hits count but nobody dies.
	Damage bool
}
