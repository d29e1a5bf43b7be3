package arena

import (
	"time"

	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// framesMax bounds a scene whose interpolation spans very many snapshots.
const framesMax = 1024

// A scene is the world as a client draws it, between the snapshots that it keeps.
type scene struct {
	rules *game.Rules
	// frames is oldest first. It holds every snapshot that may be a delta's
	// base, and reaches back to the moment on show.
	frames []wire.Frame
	// spare is for the next snapshot to be read into.
	spare wire.Frame
	drawn []game.Pose
	// base is the newest tick that a snapshot was a delta against. No later one goes further back.
	base int64

	// near holds the solid poses of the frame nearTick that are around nearTo.
	near     []game.Pose
	nearTo   game.Vec
	nearTick int64
}

func (s *scene) newest() *wire.Frame { return &s.frames[len(s.frames)-1] }

// around returns the newest poses of all that could touch a player at a
// position. It is called for every step, and its answer seldom changes.
func (s *scene) around(position game.Vec, self game.Entity) []game.Pose {
	const margin = game.Metre
	if frame := s.newest(); frame.Tick != s.nearTick || !position.Sub(s.nearTo).InSquare(margin) {
		s.near, s.nearTo, s.nearTick = s.near[:0], position, frame.Tick
		for e := range game.Entity(s.rules.Solids()) {
			if pose := &frame.Poses[e]; pose.Position.Sub(position).InSquare(game.Reach+margin) && e != self {
				s.near = append(s.near, *pose)
			}
		}
	}
	return s.near
}

// at returns the frame of a tick, or nil.
func (s *scene) at(tick int64) *wire.Frame {
	for i := len(s.frames) - 1; i >= 0 && s.frames[i].Tick >= tick; i-- {
		if s.frames[i].Tick == tick {
			return &s.frames[i]
		}
	}
	return nil
}

// blank returns a frame to read a snapshot into, for keep.
func (s *scene) blank() *wire.Frame {
	if s.spare.Poses == nil {
		s.spare.Poses = make([]game.Pose, s.rules.Entities())
	}
	return &s.spare
}

// keep adds the frame that blank returned, and returns its new place. An entity that it held over stays
// where it was last seen.
func (s *scene) keep(baseAge uint32, onShow game.Moment) *wire.Frame {
	frame := s.spare
	if baseAge > 0 {
		s.base = frame.Tick - int64(baseAge)
	}
	if frame.Held != (wire.EntitySet{}) {
		s.holdOver(&frame)
	}
	s.spare = wire.Frame{}
	if len(s.frames) >= framesMax || s.outlived(onShow) {
		s.spare = s.frames[0]
		s.frames = append(s.frames[:0], s.frames[1:]...)
	}
	s.frames = append(s.frames, frame)
	return s.newest()
}

// outlived reports whether the oldest frame is needed neither as a base nor to draw.
func (s *scene) outlived(onShow game.Moment) bool {
	return len(s.frames) > 1 && game.MomentOf(s.frames[1].Tick) < onShow &&
		(len(s.frames) >= wire.BasesMax || s.frames[0].Tick < s.base)
}

func (s *scene) holdOver(frame *wire.Frame) {
	for e := range frame.Poses {
		switch {
		case !frame.Held.Has(game.Entity(e)):
		case len(s.frames) == 0:
			frame.Poses[e] = game.Pose{}
		default:
			frame.Poses[e] = s.newest().Poses[e]
		}
	}
}

// A bracket is a moment and the frames on either side. After is nil when the
// moment lies past the newest.
type bracket struct {
	before, after *wire.Frame
	since         game.Moment
}

func (s *scene) bracket(moment game.Moment) (b bracket) {
	i := len(s.frames) - 1
	for ; i > 0 && game.MomentOf(s.frames[i].Tick) > moment; i-- {
		b.after = &s.frames[i]
	}
	b.before, b.since = &s.frames[i], max(0, moment-game.MomentOf(s.frames[i].Tick))
	return b
}

// place moves a pose from b.before to where the entity e is drawn.
func (s *scene) place(pose *game.Pose, b *bracket, e game.Entity) {
	if b.after == nil {
		pose.Position = game.Ahead(s.rules, pose, b.since)
	} else {
		pose.Position = game.Between(pose, &b.after.Poses[e], b.since, game.MomentOf(b.after.Tick-b.before.Tick))
	}
}

// pose draws one entity.
func (s *scene) pose(moment game.Moment, e game.Entity) game.Pose {
	b := s.bracket(moment)
	pose := b.before.Poses[e]
	s.place(&pose, &b, e)
	return pose
}

// poses draws the first so many entities. They are valid until the next call.
func (s *scene) poses(moment game.Moment, count int) []game.Pose {
	b := s.bracket(moment)
	return s.draw(&b, count)
}

func (s *scene) draw(b *bracket, count int) []game.Pose {
	s.drawn = append(s.drawn[:0], b.before.Poses[:count]...)
	for e := range s.drawn {
		if s.drawn[e].Kind != game.Absent {
			s.place(&s.drawn[e], b, game.Entity(e))
		}
	}
	return s.drawn
}

// moment is the server's time that interpolation calls for.
func (c *client) moment(now time.Duration) game.Moment {
	return c.rules.Moments(c.clock.Arriving(now) - c.config.Client.Interpolation)
}

// seenBy is the moment on show when an input is taken. It stands still when
// the snapshots run out, unless the server could not rewind so far.
func (c *client) seenBy(now time.Duration, seq int64) game.Moment {
	oldest, newest := game.MomentOf(c.scene.frames[0].Tick), game.MomentOf(c.scene.newest().Tick)
	seen := max(oldest, min(c.moment(now), newest))
	if c.extrapolates {
		seen = max(seen, game.MomentOf(seq+c.tickOfSeq)-c.rules.Moments(c.rules.MaxRewind))
	}
	return seen
}
