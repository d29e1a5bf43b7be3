package wire

import (
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
)

// An EntitySet is a set of entities.
type EntitySet [4]uint64

// Has reports whether e is in the set.
func (s *EntitySet) Has(e game.Entity) bool { return s[e/64]&(1<<(e%64)) != 0 }

// Add puts e in the set.
func (s *EntitySet) Add(e game.Entity) { s[e/64] |= 1 << (e % 64) }

// A Frame is the world as one snapshot shows it to one client.
type Frame struct {
	Tick int64
	// Poses is indexed by entity.
	Poses []game.Pose
	// Held lists the entities that exist, but did not fit in the snapshot.
	Held EntitySet
}

// noPose is never written to.
var noPose game.Pose

// reference returns what the pose of e is coded against, when f is the base.
func (f *Frame) reference(e game.Entity) *game.Pose {
	if f == nil || f.Held.Has(e) {
		return &noPose
	}
	return &f.Poses[e]
}

func (c *coder) writeWorld(s *Snapshot) {
	for i := range s.World.Poses {
		e := game.Entity(i)
		pose, base, p := &s.World.Poses[e], s.Base.reference(e), changed
		switch {
		case pose.Kind == game.Absent:
			p = absent
		case s.World.Held.Has(e):
			p = held
		case *pose == *base:
			p = same
		}
		c.write(uint64(p), presenceWidths[p&7])
		if p == changed {
			c.changedPose(pose, base)
		}
	}
}

// readWorld leaves the poses of held entities as they were.
func (c *coder) readWorld(s *Snapshot) {
	for i := range s.World.Poses {
		e, pose, p := game.Entity(i), &s.World.Poses[i], presenceOf[c.peek()&7]
		switch c.position += presenceWidths[p&7]; p {
		case absent:
			*pose = game.Pose{}
		case held:
			s.World.Held.Add(e)
		case same:
			*pose = *s.Base.reference(e)
		case changed:
			c.changedPose(pose, s.Base.reference(e))
		}
	}
}

// A presence is an entity's first flags, from the lowest bit: it exists, it is
// held over, it has changed. They are coded together, as far as they go.
type presence uint8

const absent, held, same, changed presence = 0b0, 0b11, 0b001, 0b101

var (
	presenceOf     = [8]presence{absent, same, absent, held, absent, changed, absent, held}
	presenceWidths = [8]uint{absent: 1, held: 2, same: 3, changed: 3}
)

func (c *coder) changedPose(p, base *game.Pose) {
	var d [7]int32
	if !c.reading {
		moved := p.Position.Sub(base.Position)
		d = [...]int32{
			moved.X, moved.Y, moved.Z,
			int32(p.Drift.X) - int32(base.Drift.X), int32(p.Drift.Y) - int32(base.Drift.Y), int32(p.Drift.Z) - int32(base.Drift.Z),
			int32(int8(p.Facing - base.Facing)),
		}
	}
	c.differences(d[:])
	p.Position, p.Facing = base.Position.Add(game.Vec{X: d[0], Y: d[1], Z: d[2]}), base.Facing+uint8(d[6])
	p.Drift = game.Drift{X: base.Drift.X + int16(d[3]), Y: base.Drift.Y + int16(d[4]), Z: base.Drift.Z + int16(d[5])}
	if !c.flag(!c.reading && p.Status != base.Status) {
		p.Status = base.Status
		return
	}
	p.Kind, p.Team = game.Kind(c.bits(uint32(p.Kind), 3)), uint8(c.bits(uint32(p.Team), 2))
	p.Life, p.Health = uint8(c.bits(uint32(p.Life), 4)), uint8(c.bits(uint32(p.Health), 8))
	p.Alive, p.Shielded = c.flag(p.Alive), c.flag(p.Shielded)
	c.require(p.Kind != game.Absent && p.Kind < game.KindCount)
}

// holdOver fills s.World.Held so that the world takes at most room bits. It
// keeps as many as fit from the start of ranked.
func (c *coder) holdOver(s *Snapshot, ranked []game.Entity, room int) {
	// An entity takes one bit, and a second if it exists.
	room -= len(s.World.Poses) + len(ranked)
	for _, e := range ranked {
		trial, pose, base := *c, &s.World.Poses[e], s.Base.reference(e)
		if trial.flag(*pose != *base) {
			trial.changedPose(pose, base)
		}
		room -= trial.written() - c.written()
		if room < 0 {
			s.World.Held.Add(e)
		}
	}
}
