package wire

import (
	"slices"

	"github.com/loadbot-project/loadbot/internal/games/arena/game"
)

// BasesMax is how many snapshots back a delta's base may lie. A client must
// keep that many.
const BasesMax = 15

// SnapshotHeader is the part of a snapshot that can be read without a base.
type SnapshotHeader struct {
	Token uint32
	Tick  int64
	// BaseAge is how many ticks older the base is, or 0 without one.
	BaseAge uint32
	// Epoch is the client's, as the server last heard it; 0 before any input.
	Epoch uint8
	// Ack is the last input whose turn has come.
	Ack int64
	// Slack is how many turns early the newest input came; late is negative.
	Slack int32
	// Echo is the Stamp of a datagram since the last snapshot, plus the time
	// that the server has held it. Echoes says that there was one.
	Echo   Stamp
	Echoes bool
}

func (h *SnapshotHeader) code(c *coder) {
	h.Token, h.Epoch = c.bits(h.Token, 32), uint8(c.bits(uint32(h.Epoch), 8))
	h.Tick, h.Ack = c.serial(h.Tick), c.serial(h.Ack)
	h.BaseAge, h.Slack = c.number(h.BaseAge), c.change(h.Slack, 0)
	if h.Echoes = c.flag(h.Echoes); h.Echoes {
		h.Echo = Stamp(c.bits(uint32(h.Echo), 32))
	}
}

// A Snapshot is what the server tells one client about one tick.
type Snapshot struct {
	SnapshotHeader
	// Avatar is the client's player after the input Ack.
	Avatar game.Avatar
	// Sparks are the cosmetic impacts since the last snapshot, coarsely.
	Sparks []game.Vec
	// World is coded against Base, which is nil if BaseAge is 0.
	World, Base *Frame
	// Journal is oldest first.
	Journal []Record
}

func (c *coder) avatar(a *game.Avatar) {
	d := [...]int32{a.Position.X, a.Position.Y, a.Position.Z, a.Velocity.X, a.Velocity.Y, a.Velocity.Z}
	c.differences(d[:])
	a.Position, a.Velocity = game.Vec{X: d[0], Y: d[1], Z: d[2]}, game.Vec{X: d[3], Y: d[4], Z: d[5]}
	a.Grounded, a.Dead = c.flag(a.Grounded), c.flag(a.Dead)
	a.Ammo, a.Recoil, a.Reloading = uint8(c.bits(uint32(a.Ammo), 5)), c.count(a.Recoil), c.count(a.Reloading)
	for i, timers := range a.Abilities {
		a.Abilities[i] = game.AbilityTimers{Cooldown: c.count(timers.Cooldown), Active: c.count(timers.Active)}
	}
}

// SparkUnit is the coarseness of Snapshot.Sparks: a quarter of a metre.
const SparkUnit = game.Metre / 4

func (c *coder) sparks(s *Snapshot) {
	count := int(c.bits(uint32(len(s.Sparks)), 3))
	for i := range count {
		if c.reading {
			s.Sparks = append(s.Sparks, c.vec(game.Vec{}))
		} else {
			c.vec(s.Sparks[i])
		}
	}
}

// A SnapshotWriter encodes one match's snapshots. Clients that share a base
// share the bits of the world, so it codes those once.
type SnapshotWriter struct {
	buffer []byte
	// worlds holds the world of the tick, coded against each base so far.
	tick   int64
	worlds []codedWorld
}

type codedWorld struct {
	baseAge  uint32
	baseHeld EntitySet
	coder
}

// Write encodes s, in storage that is valid until the next call. If the world
// does not fit, it calls rank for the entities that exist, the most important
// first, and adds those that it leaves out to s.World.Held, which must be empty.
func (w *SnapshotWriter) Write(s *Snapshot, rank func() []game.Entity) []byte {
	c := writer(w.buffer, DatagramMax, KindSnapshot)
	s.code(&c)
	c.avatar(&s.Avatar)
	c.sparks(s)

	const journalBitsMin, journalBitsMax, recordBits = 8 * 96, 8 * 512, 48
	room := bodyBitsMax - c.written() - min(journalBitsMin+recordBits*len(s.Journal), journalBitsMax)
	if world := w.wholeWorld(s); world.written() <= room {
		c.append(world)
	} else {
		c.holdOver(s, rank(), room)
		c.writeWorld(s)
	}
	c.writeJournal(&s.SnapshotHeader, s.Journal)
	w.buffer = c.seal()
	return w.buffer
}

func (w *SnapshotWriter) wholeWorld(s *Snapshot) *coder {
	if w.tick != s.Tick {
		w.tick, w.worlds = s.Tick, w.worlds[:0]
	}
	var baseHeld EntitySet
	if s.Base != nil {
		baseHeld = s.Base.Held
	}
	for i := range w.worlds {
		if world := &w.worlds[i]; world.baseAge == s.BaseAge && world.baseHeld == baseHeld {
			return &world.coder
		}
	}
	w.worlds = slices.Grow(w.worlds, 1)[:len(w.worlds)+1]
	world := &w.worlds[len(w.worlds)-1]
	*world = codedWorld{s.BaseAge, baseHeld, blank(world.bytes, DatagramMax)}
	world.writeWorld(s)
	return &world.coder
}

// A SnapshotReader decodes a snapshot in two parts, so that the client can
// find its base, or ignore a stale one, in between.
type SnapshotReader struct {
	Snapshot
	coder coder
}

// ReadHeader starts on a datagram. It takes Tick and Ack to be the counts
// nearest to the given ones.
func (r *SnapshotReader) ReadHeader(body Body, nearTick, nearSeq int64) bool {
	r.SnapshotHeader, r.coder = SnapshotHeader{Tick: nearTick, Ack: nearSeq}, reader(body)
	r.code(&r.coder)
	return !r.coder.failed()
}

// ReadRest decodes the rest, once World and Base are set. The journal
// gets only the ticks after known.
func (r *SnapshotReader) ReadRest(known int64) bool {
	c := &r.coder
	r.World.Tick, r.World.Held, r.Sparks = r.Tick, EntitySet{}, r.Sparks[:0]
	c.avatar(&r.Avatar)
	c.sparks(&r.Snapshot)
	c.readWorld(&r.Snapshot)
	r.Journal = c.readJournal(&r.SnapshotHeader, r.Journal, known)
	slices.Reverse(r.Journal)
	return !c.failed()
}
