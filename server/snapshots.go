package server

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// framesKept covers the present snapshot and every base that it may have.
const framesKept = wire.BasesMax + 1

// A snapshotter keeps a match's recent snapshots, and writes each player's as
// a delta against the last one that they acknowledged.
type snapshotter struct {
	every int64
	// poses is a ring of the world at each snapshot, which all players share.
	poses [framesKept][]game.Pose

	// The rest is the snapshot that is being written.
	snapshot    wire.Snapshot
	world, base wire.Frame
	viewer      *player
	ranked      []game.Entity
	writer      wire.SnapshotWriter
}

// A sight is what one player was not shown, in a match too large for a datagram.
type sight struct {
	// held is a ring like snapshotter.poses.
	held [framesKept]wire.EntitySet
	// heldFor counts, by entity, the snapshots in a row that left it out.
	heldFor []uint8
}

func newSight(rules *game.Rules) sight { return sight{heldFor: make([]uint8, rules.Entities())} }

func newSnapshotter(rules *game.Rules, every int) *snapshotter {
	s := &snapshotter{every: int64(every)}
	for i := range s.poses {
		s.poses[i] = make([]game.Pose, rules.Entities())
	}
	return s
}

func (s *snapshotter) ringIndex(tick int64) int64 { return tick / s.every % framesKept }

// capture takes what every player's snapshot of this tick has in common.
func (s *snapshotter) capture(world *game.World) {
	s.world = wire.Frame{Tick: world.Tick, Poses: s.poses[s.ringIndex(world.Tick)]}
	world.Poses(s.world.Poses)
	s.snapshot.Sparks = s.snapshot.Sparks[:0]
	for _, spark := range world.Sparks() {
		if spark.Tick > world.Tick-s.every {
			s.snapshot.Sparks = append(s.snapshot.Sparks, spark.Position.Scale(1, wire.SparkUnit))
		}
	}
}

// write returns a player's snapshot, which is valid until the next call.
func (s *snapshotter) write(now time.Duration, world *game.World, p *player) []byte {
	snapshot := &s.snapshot
	snapshot.SnapshotHeader = wire.SnapshotHeader{
		Token: p.token, Tick: world.Tick,
		Epoch: p.queue.epoch, Ack: p.queue.next - 1, Slack: int32(p.queue.lastingSlack()),
	}
	snapshot.Echo, snapshot.Echoes = p.echo.take(now)
	snapshot.Avatar, snapshot.Journal = world.Avatar(p.seat), p.journal
	snapshot.World, snapshot.Base = &s.world, nil
	if age := world.Tick - p.acked; p.acked > p.joinedAfter && age%s.every == 0 && age <= wire.BasesMax*s.every {
		i := s.ringIndex(p.acked)
		s.base = wire.Frame{Tick: p.acked, Poses: s.poses[i], Held: p.sight.held[i]}
		snapshot.Base, snapshot.BaseAge = &s.base, uint32(age)
	}

	s.viewer, s.world.Held = p, wire.EntitySet{}
	datagram := s.writer.Write(snapshot, s.rank)
	p.sight.note(s.ringIndex(world.Tick), s.world.Held)
	return datagram
}

func (v *sight) note(ringIndex int64, held wire.EntitySet) {
	v.held[ringIndex] = held
	if held == (wire.EntitySet{}) {
		clear(v.heldFor)
		return
	}
	for e, snapshots := range v.heldFor {
		v.heldFor[e] = 0
		if held.Has(game.Entity(e)) {
			v.heldFor[e] = min(snapshots, math.MaxUint8-1) + 1
		}
	}
}

// rank orders the entities by how much they matter to the viewer: the near
// before the far, but each snapshot that leaves one out halves its distance.
func (s *snapshotter) rank() []game.Entity {
	s.ranked = s.ranked[:0]
	for e := range s.world.Poses {
		if s.world.Poses[e].Kind != game.Absent {
			s.ranked = append(s.ranked, game.Entity(e))
		}
	}
	remoteness := func(e game.Entity) int64 {
		if e == game.PlayerAt(s.viewer.seat) {
			return -1
		}
		apart := s.world.Poses[e].Position.Sub(s.snapshot.Avatar.Position)
		x, y := int64(apart.X), int64(apart.Y)
		return (max(x, -x) + max(y, -y)) >> s.viewer.sight.heldFor[e]
	}
	slices.SortStableFunc(s.ranked, func(a, b game.Entity) int { return cmp.Compare(remoteness(a), remoteness(b)) })
	return s.ranked
}
