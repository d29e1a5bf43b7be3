package game

// Kind is what sort of thing an entity is.
type Kind uint8

// The kinds. An entity that does not exist is Absent.
const (
	Absent Kind = iota
	Player
	Payload
	Door
	Platform
	Rocket
	// KindCount is one more than the last kind.
	KindCount
)

// shapes holds each kind's box around its position, which is at its feet.
var shapes = [KindCount]box{
	Player:   standing(410, 410, 1843),
	Payload:  standing(Metre, 3*Metre/4, 5*Metre/4),
	Door:     standing(Metre/4, 2*Metre, doorHeight),
	Platform: standing(2*Metre, 2*Metre, platformTop),
}

func standing(halfX, halfY, height int32) box {
	return box{Vec{-halfX, -halfY, 0}, Vec{halfX, halfY, height}}
}

// DriftUnit is the coarseness of a Drift: 1/16 m a second.
const DriftUnit = 64

// A Drift is a velocity in DriftUnits, which is enough to draw by.
type Drift struct{ X, Y, Z int16 }

// Velocity returns the drift in units a second.
func (d Drift) Velocity() Vec {
	return Vec{int32(d.X) * DriftUnit, int32(d.Y) * DriftUnit, int32(d.Z) * DriftUnit}
}

// A Status is the part of a Pose that seldom changes.
type Status struct {
	Kind Kind
	Team uint8
	// Life changes when the entity jumps elsewhere or its number is reused.
	// It is less than Lives.
	Life            uint8
	Health          uint8
	Alive, Shielded bool
}

// Lives is how many lives are told apart.
const Lives = 16

// A Pose is an entity as others see it.
type Pose struct {
	Position Vec
	Drift    Drift
	// Facing is the yaw in 256ths of a turn.
	Facing uint8
	Status
}

// Centre is the middle of the entity's body.
func (p Pose) Centre() Vec { return p.Position.Add(Vec{Z: shapes[p.Kind].max.Z / 2}) }

// Between returns the position that lies part/whole of the way from a to b. An
// entity that jumped or vanished stays where it was at a.
func Between(a, b *Pose, part, whole Moment) Vec {
	if part == 0 || a.Kind != b.Kind || a.Life != b.Life || a.Position == b.Position {
		return a.Position
	}
	return a.Position.Add(b.Position.Sub(a.Position).Scale(int64(part), int64(whole)))
}

// Ahead returns where p will be after a while, if it keeps its velocity.
func Ahead(r *Rules, p *Pose, while Moment) Vec {
	position := p.Position.Add(p.Drift.Velocity().Scale(int64(while)*r.tickFraction, MomentsPerTick<<20))
	position.Z = max(position.Z, 0)
	return position
}
