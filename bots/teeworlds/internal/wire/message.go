package wire

// A Kind is the integer that begins a message: its number, and a low bit that
// is set for the engine's messages and clear for the game's.
type Kind int32

// The engine's messages that a bot sends or reads.
const (
	Info           Kind = 1<<1 | 1
	MapChange      Kind = 2<<1 | 1
	MapData        Kind = 3<<1 | 1
	ConReady       Kind = 5<<1 | 1
	Snap           Kind = 6<<1 | 1
	SnapEmpty      Kind = 7<<1 | 1
	SnapSingle     Kind = 8<<1 | 1
	InputTiming    Kind = 10<<1 | 1
	Ready          Kind = 18<<1 | 1
	EnterGame      Kind = 19<<1 | 1
	PlayerInput    Kind = 20<<1 | 1
	RequestMapData Kind = 23<<1 | 1
)

// The game's messages that a bot sends or reads.
const (
	Team         Kind = 4 << 1
	Kill         Kind = 5 << 1
	ReadyToEnter Kind = 8 << 1
	WeaponPickup Kind = 9 << 1
	ClientInfo   Kind = 18 << 1
	GameInfo     Kind = 19 << 1
	StartInfo    Kind = 27 << 1
)

// MaxClients bounds the numbers that a server gives its clients.
const MaxClients = 64

// Spectators is the team of the clients who do not play. The others are 0 and 1.
const Spectators = -1

// GameHasTeams is a flag in the first field of GameInfo.
const GameHasTeams = 1

// A Weapon is what a player holds.
type Weapon int32

// The weapons.
const (
	Hammer Weapon = iota
	Gun
	Shotgun
	Grenade
	Laser
	Ninja
)

// Append begins a message, which for some kinds is all of it.
func (k Kind) Append(b []byte) []byte { return AppendInts(b, int32(k)) }

// AppendInfo appends a client's first message.
func AppendInfo(b []byte, password string) []byte {
	const protocol, release = "0.7 802f1be60a05665f", 0x0705
	return AppendInts(AppendStrings(Info.Append(b), protocol, password), release)
}

// AppendStartInfo appends a player's name, with no clan or country and the
// standard skin.
func AppendStartInfo(b []byte, name string) []byte {
	const noCountry = -1
	b = AppendInts(AppendStrings(StartInfo.Append(b), name, ""), noCountry)
	b = AppendStrings(b, "standard", "", "", "standard", "standard", "standard")
	var colours [12]int32
	return AppendInts(b, colours[:]...)
}

// Input is the state of a player's controls on one tick.
type Input struct {
	// Direction is -1 for left, 1 for right, or 0.
	Direction int32
	// AimX and AimY are relative to the player. Y points down.
	AimX, AimY int32
	Jump, Hook bool
	// Fire counts presses and releases, so it is odd while the button is down.
	Fire   uint8
	Weapon Weapon
}

// Append appends the message that gives this input for a tick and
// acknowledges a snapshot.
func (in Input) Append(b []byte, acknowledged, tick int32) []byte {
	const (
		inputBytes = 40
		fireMask   = 0x3f
		unused     = 0 // player flags, next and previous weapon, ping correction
	)
	return AppendInts(PlayerInput.Append(b), acknowledged, tick, inputBytes,
		in.Direction, in.AimX, in.AimY, bit(in.Jump), int32(in.Fire&fireMask), bit(in.Hook),
		unused, int32(in.Weapon)+1, unused, unused, unused)
}

func bit(set bool) int32 {
	if set {
		return 1
	}
	return 0
}
