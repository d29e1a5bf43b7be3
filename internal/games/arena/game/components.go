package game

// Identity says what an entity is.
type Identity struct {
	Kind Kind
	Team uint8
	Life uint8
	// Doomed entities are destroyed at the end of the tick.
	Doomed bool
}

// Body is where an entity is and how it moves.
type Body struct {
	Position, Velocity Vec
	Grounded           bool
}

// Gear is a player's weapon and abilities. Its timers count the player's own
// steps, so they roll back with everything else.
type Gear struct {
	// Recoil and Reloading are the ticks until the weapon can fire.
	Recoil, Reloading uint16
	Abilities         [AbilityCount]AbilityTimers
	Ammo              uint8
	Dead              bool
}

// AbilityTimers holds the ticks until an ability is ready, and until it ends.
type AbilityTimers struct{ Cooldown, Active uint16 }

// vitals is a player's health, and while it is 0, the ticks until they respawn.
type vitals struct {
	health    int16
	respawnIn uint16
}

// CommandsMax is the most inputs that one player runs in a tick.
const CommandsMax = 2

// Control holds the inputs that a player runs in this tick.
type Control struct {
	Commands [CommandsMax]Command
	Count    int
	// facing and viewLag outlast the tick. The lag serves for shots that the
	// client did not foresee, and so made no claim for.
	facing  Angle
	viewLag Moment
}

// A Command is an input, and what the systems made of it.
type Command struct {
	Input   Input
	Outside Outside
	Verdict Verdict
	// acted is what Step returned, and from is where it left the player.
	acted Buttons
	from  Vec
}

// ShotOutcome is what became of a shot.
type ShotOutcome uint8

// The outcomes of a shot.
const (
	NoShot ShotOutcome = iota
	Hit
	Missed
	// Mitigated is a hit on a victim whose invulnerability began first.
	Mitigated
	// Blocked is a shot that would have hit the claimed target, but for something in the way.
	Blocked
	AlreadyDead
	// OutcomeCount is one more than the last outcome.
	OutcomeCount
)

// A Verdict is the server's judgement of a shot.
type Verdict struct {
	// Rewind is how far back the shot was judged, in Moments.
	Rewind int32
	// TargetAt is where the claimed target of a Missed shot stood then.
	TargetAt Vec
	Outcome  ShotOutcome
	// Victim is who was Hit, and Fatal says that this hit killed them.
	Victim Entity
	Fatal  bool
	// Clamped says that the shooter saw a time older than MaxRewind.
	Clamped bool
}

// rocket is a projectile in flight.
type rocket struct {
	owner Entity
	fuse  uint16
}

// round is the singleton that tracks the contest.
type round struct {
	number int
	endsAt int64
}

// harm is an entry of the singleton queue of damage. Healing is negative.
type harm struct {
	victim    Entity
	damage    int16
	knockback Vec
	// verdict is that of the shot that did the harm, if one did.
	verdict *Verdict
}

// A Spark is a cosmetic impact.
type Spark struct {
	Tick     int64
	Position Vec
}

// sparks is the singleton of cosmetic impacts.
type sparks struct {
	// waiting holds at most sparksWaitingMax; more are dropped.
	waiting []Vec
	// shown holds the newest, oldest first.
	shown [SparksMax]Spark
}

// SparksMax is how many of the newest sparks the world keeps.
const SparksMax = 7

// history is the singleton that lets shots be judged in the past.
type history struct {
	// poses is a ring of frames, each with a pose for every solid entity.
	poses  []Pose
	frames int64
	// swept[e] bounds the positions of e: [0] since the ring last came round,
	// and [1] during the lap before, so that together they cover the ring.
	swept [][2]box
}
