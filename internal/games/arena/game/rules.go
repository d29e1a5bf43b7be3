package game

import "time"

// The game's numbers. Speeds are in units a second, and accelerations in units
// a second squared.
const (
	// RunSpeed is how fast a player runs.
	RunSpeed = 5632
	// FullHealth is the health of a player who has just spawned.
	FullHealth = 200
	// Magazine is the number of shots between reloads.
	Magazine = 20

	acceleration    = 50 * Metre
	friction        = 35 * Metre
	airAcceleration = 8 * Metre
	gravity         = 20 * Metre
	jumpSpeed       = 7 * Metre
	eyeHeight       = 1638

	shotDamage = 20
	shotRange  = 150 * Metre

	rocketSpeed    = 25 * Metre
	blastRadius    = 3 * Metre
	blastDamage    = 80
	blastKnockback = 10 * Metre
)

// Limits of a match, which the protocol's field widths rely on.
const (
	// SeatsMax is the most players in a match.
	SeatsMax = 120
	// RewindTicksMax is the longest history that a match keeps.
	RewindTicksMax = 4096
)

// Settings is what a server chooses, and tells its clients.
type Settings struct {
	Tick      time.Duration
	Seats     int
	Map       MapID
	MaxRewind time.Duration
	// Damage is false when hits count but nobody dies.
	Damage bool
}

// Rules is Settings with all that follows from them. It never changes.
type Rules struct {
	Settings
	terrain *terrain

	// tickFraction is the tick's length in 2^-20 s.
	tickFraction int64
	// The rest is in ticks.
	fireEvery, reloadTime, respawnTime, rocketFuse uint16
	abilityTimes                                   [AbilityCount]AbilityTimers
	roundTime, platformPeriod                      int64
}

// NewRules works the rules out for a tick of 1 ms to 1 s.
func NewRules(settings Settings) *Rules {
	ticks := func(d time.Duration) int64 { return int64(max((d+settings.Tick/2)/settings.Tick, min(d, 1))) }
	r := &Rules{
		Settings:       settings,
		terrain:        &terrains[settings.Map],
		tickFraction:   int64((settings.Tick<<20 + time.Second/2) / time.Second),
		fireEvery:      uint16(ticks(100 * time.Millisecond)),
		reloadTime:     uint16(ticks(1500 * time.Millisecond)),
		respawnTime:    uint16(ticks(3 * time.Second)),
		rocketFuse:     uint16(ticks(2 * time.Second)),
		roundTime:      ticks(3 * time.Minute),
		platformPeriod: ticks(20 * time.Second),
	}
	for i, ability := range Abilities {
		r.abilityTimes[i] = AbilityTimers{Cooldown: uint16(ticks(ability.cooldown)), Active: uint16(ticks(ability.lasts))}
	}
	return r
}

// perTick converts a rate a second to one tick's worth, rounding both signs alike.
func (r *Rules) perTick(perSecond int32) int32 {
	const half = 1 << 19
	scaled := int64(perSecond) * r.tickFraction
	return int32((scaled + half + scaled>>63) >> 20)
}

func (r *Rules) travel(velocity Vec) Vec {
	return Vec{r.perTick(velocity.X), r.perTick(velocity.Y), r.perTick(velocity.Z)}
}

// An Entity indexes the world's components. The movers come first, then a
// player for each seat, then as many rockets.
type Entity uint8

// The entities that every match has room for.
const (
	doorEntity Entity = iota
	platformEntity
	payloadEntity
	firstPlayer

	// Nobody stands for no entity.
	Nobody Entity = 255
)

// PlayerAt returns the entity of the player in a seat.
func PlayerAt(seat int) Entity { return firstPlayer + Entity(seat) }

// Solids is the number of entities that can block a player or a shot. They
// come before all others.
func (r *Rules) Solids() int { return int(firstPlayer) + r.Seats }

// Entities is the number of entities that a match has room for.
func (r *Rules) Entities() int { return r.Solids() + r.Seats }

// A Moment is a time on the server, in sixteenths of a tick.
type Moment int64

// MomentsPerTick is how finely a client says what it saw.
const MomentsPerTick = 16

// MomentOf returns the moment at which a tick's world stands.
func MomentOf(tick int64) Moment { return Moment(tick * MomentsPerTick) }

// Moments converts a time to moments, rounding down.
func (r *Rules) Moments(d time.Duration) Moment {
	return Moment(d/r.Tick*MomentsPerTick + d%r.Tick*MomentsPerTick/r.Tick)
}

// Duration converts moments to a time.
func (r *Rules) Duration(m Moment) time.Duration { return time.Duration(m) * r.Tick / MomentsPerTick }
