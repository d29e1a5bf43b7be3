package game

// Buttons is a set of held buttons.
type Buttons uint16

// The buttons. One for each of Abilities follows them.
const (
	Fire Buttons = 1 << iota
	Jump
	Reload

	plainButtons = iota
	// ButtonCount is how many buttons there are.
	ButtonCount = plainButtons + AbilityCount
)

// AbilityButton returns the button of Abilities[i].
func AbilityButton(i int) Buttons { return 1 << (plainButtons + i) }

// FullThrottle is the Throttle of a player who runs.
const FullThrottle = 7

// Keys is what a player holds down. It cannot express more than full speed.
type Keys struct {
	// Heading is the direction to move in, in 256ths of a turn.
	Heading  uint8
	Throttle uint8
	Buttons  Buttons
}

// Aim is where a player looks.
type Aim struct{ Yaw, Pitch Angle }

// An Input is one tick of a player's will.
type Input struct {
	Keys
	Aim
	Claim Claim
}

// SeenBits is how many bits of a Moment a Claim carries.
const SeenBits = 20

// A Claim comes with an input on which the client expects its weapon to fire.
type Claim struct {
	// Seen holds the low SeenBits of the moment that the shooter was shown.
	Seen uint32
	// Target is who the shooter saw hit, or Nobody. It has no bearing on the
	// verdict, only on what the verdict explains.
	Target Entity
	Made   bool
}

// Fate is a death or a spawn, which only the server decides.
type Fate uint8

// The fates.
const (
	Unchanged Fate = iota
	Dies
	Spawns
)

// Outside is all that acts on a player in one step besides their own input.
// The server knows it, and a client can only guess.
type Outside struct {
	// Tick places the moving platform.
	Tick int64
	// Push moves the player out of other players, the door and the payload.
	Push Vec
	// Knockback is added to the velocity.
	Knockback Vec
	// Granted holds the buttons of abilities that waited for the server.
	Granted Buttons
	Fate    Fate
}
