package game

// A World is one match. Its components are dense slices indexed by Entity.
type World struct {
	rules *Rules
	// Tick is the tick that the systems run next, or have just run.
	Tick int64

	identity []Identity
	body     []Body
	gear     []Gear
	vitals   []vitals
	control  []Control
	// pending collects what will act on a player at their next step.
	pending []Outside
	rocket  []rocket

	round   round
	harms   []harm
	sparks  sparks
	history history
}

// NewWorld returns an empty match that stands at the given tick, which must
// be more than RewindTicksMax so that history has no negative ticks.
func NewWorld(r *Rules, tick int64) *World {
	all, solids := r.Entities(), r.Solids()
	// One frame for now, and one for the tick that the oldest moment lies in.
	frames := int64(r.MaxRewind/r.Tick) + 2
	w := &World{
		rules: r, Tick: tick,
		identity: make([]Identity, all), body: make([]Body, all), rocket: make([]rocket, all),
		gear: make([]Gear, solids), vitals: make([]vitals, solids),
		control: make([]Control, solids), pending: make([]Outside, solids),
		round:   round{endsAt: tick + r.roundTime},
		harms:   make([]harm, 0, 4*r.Seats),
		sparks:  sparks{waiting: make([]Vec, 0, sparksWaitingMax)},
		history: history{poses: make([]Pose, int(frames)*solids), frames: frames, swept: make([][2]box, solids)},
	}
	if r.terrain.furnished {
		create(w, doorEntity, Door, 0, Body{})
		create(w, platformEntity, Platform, 0, Body{Position: r.platformAt(tick)})
		placePayload(w)
	}
	return w
}

// Join puts a player in a free seat.
func (w *World) Join(seat int) {
	e, avatar := PlayerAt(seat), NewAvatar(w.rules, seat)
	create(w, e, Player, teamOf(seat), avatar.Body)
	w.gear[e], w.vitals[e] = avatar.Gear, vitals{health: FullHealth}
	w.control[e], w.pending[e] = Control{}, Outside{}
}

// Leave takes a seat's player out of the match, at the end of the next tick.
func (w *World) Leave(seat int) {
	w.identity[PlayerAt(seat)].Doomed = true
	w.control[PlayerAt(seat)].Count = 0
}

// Control is where a seat's inputs go before a tick, and their results are after it.
func (w *World) Control(seat int) *Control { return &w.control[PlayerAt(seat)] }

// Avatar returns what the client in a seat predicts.
func (w *World) Avatar(seat int) Avatar {
	return Avatar{w.body[PlayerAt(seat)], w.gear[PlayerAt(seat)]}
}

// Sparks returns the newest cosmetic impacts, oldest first.
func (w *World) Sparks() []Spark { return w.sparks.shown[:] }

// Poses sets poses[e] to how each entity e looks now.
func (w *World) Poses(poses []Pose) {
	for e := range poses {
		pose, id, body := &poses[e], &w.identity[e], &w.body[e]
		if id.Kind == Absent {
			*pose = Pose{}
			continue
		}
		v := body.Velocity
		pose.Position, pose.Drift = body.Position, Drift{int16(v.X / DriftUnit), int16(v.Y / DriftUnit), int16(v.Z / DriftUnit)}
		pose.Facing, pose.Status = 0, Status{Kind: id.Kind, Team: id.Team, Life: id.Life, Alive: true}
		if id.Kind == Player {
			pose.Facing, pose.Health = uint8(w.control[e].facing>>8), uint8(w.vitals[e].health)
			pose.Alive, pose.Shielded = alive(w, Entity(e)), w.gear[e].Shielded()
		}
	}
}

func create(w *World, e Entity, kind Kind, team uint8, body Body) {
	w.identity[e] = Identity{Kind: kind, Team: team, Life: nextLife(w.identity[e])}
	w.body[e] = body
}

func nextLife(id Identity) uint8 { return (id.Life + 1) % Lives }

// players yields every player in the match.
func players(w *World) func(yield func(Entity) bool) {
	return func(yield func(Entity) bool) {
		for e := firstPlayer; int(e) < len(w.control); e++ {
			if w.identity[e].Kind == Player && !yield(e) {
				return
			}
		}
	}
}

// commands returns what a player runs in this tick.
func commands(w *World, e Entity) []Command { return w.control[e].Commands[:w.control[e].Count] }

// alive is false from the fatal blow until the step that spawns the player.
func alive(w *World, e Entity) bool {
	return w.identity[e].Kind == Player && w.vitals[e].health > 0 && !w.gear[e].Dead
}

// placePayload puts the payload at the attackers' end. Teams attack in turn.
func placePayload(w *World) {
	attackers := teamOf(w.round.number)
	create(w, payloadEntity, Payload, attackers, Body{Position: Vec{X: -forward(attackers) * payloadReach}})
}

// forward is the direction along X in which a team attacks.
func forward(team uint8) int32 { return 3 - 2*int32(team) }

func queueSpark(w *World, position Vec) {
	if len(w.sparks.waiting) < sparksWaitingMax {
		w.sparks.waiting = append(w.sparks.waiting, position)
	}
}
