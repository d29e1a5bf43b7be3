package game

// A MapID identifies a map.
type MapID uint8

// The maps.
const (
	Arena MapID = iota
	// Open is flat and endless, and players pass through each other.
	Open
)

// MapNames is indexed by MapID.
var MapNames = [...]string{Arena: "arena", Open: "open"}

// terrain is the part of a map that never moves.
type terrain struct {
	// furnished says that the map has bounds, movers and collisions.
	furnished bool
	walls     []box
	// spawnX is how far from the middle each team starts.
	spawnX int32
}

var terrains = [...]terrain{
	Open: {spawnX: 10 * Metre},
	// Walls stand more than a player's width apart, so that leaving one never
	// means entering another.
	Arena: {furnished: true, spawnX: 26 * Metre, walls: []box{
		wall(-1, 2, 1, 6, 4), wall(-1, -6, 1, -2, 4), // the door's frame
		wall(-19, 4, -17, 7, 3), wall(17, -7, 19, -4, 3),
		wall(-12, -8, -10, -5, 3), wall(10, 4, 12, 7, 3),
		wall(-8, 3, -6, 5, 1), wall(6, -5, 8, -3, 1), // crates, low enough to jump on
	}},
}

// wall takes its corners and height in metres.
func wall(x0, y0, x1, y1, height int32) box {
	return box{Vec{x0 * Metre, y0 * Metre, 0}, Vec{x1 * Metre, y1 * Metre, height * Metre}}
}

// The arena's furniture. The payload's track runs along X, through the door.
const (
	boundX, boundY = 30 * Metre, 15 * Metre

	doorHeight = 3 * Metre
	doorSpeed  = 4 * Metre
	doorSenses = 5 * Metre

	platformY     = 11 * Metre
	platformReach = 10 * Metre
	platformTop   = Metre / 2

	payloadReach = 14 * Metre
	payloadSpeed = 1536
	escortRange  = 4 * Metre
)

// platformAt is a function of the tick alone, so that clients can predict it.
func (r *Rules) platformAt(tick int64) Vec {
	phase := tick % r.platformPeriod
	outward := min(phase, r.platformPeriod-phase)
	return Vec{X: int32(4*platformReach*outward/r.platformPeriod) - platformReach, Y: platformY}
}

// teamOf deals seats to teams 1 and 2 in turn.
func teamOf(seat int) uint8 { return uint8(1 + seat%2) }

// spawnPoint lines a team up abreast, in rows, at its own end.
func (r *Rules) spawnPoint(seat int) Vec {
	const abreast = 13
	place := int32(seat / 2)
	row, column := place/abreast, place%abreast
	point := Vec{X: r.terrain.spawnX - row*Metre, Y: (column + 1) / 2 * 2 * Metre}
	if column%2 == 1 {
		point.Y = -point.Y
	}
	if teamOf(seat) == 1 {
		point.X = -point.X
	}
	return point
}
