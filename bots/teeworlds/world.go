package teeworlds

import (
	"time"

	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/physics"
	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/snapshot"
	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/wire"
	"github.com/loadbot-project/loadbot/driver/play"
)

const (
	// A tile, which is a little wider than a player, counts as a metre.
	unitsPerMetre = 32
	// velocityUnit is 1/256 of a unit per tick, in metres a second.
	velocityUnit = float64(time.Second/tick) / 256 / unitsPerMetre
)

// A world is what the server has told a bot about the players.
type world struct {
	// self is the bot's own number among players.
	self     int32
	hasTeams bool
	// tiles is nil if the bot has no map.
	tiles   *physics.Map
	players [wire.MaxClients]player

	health, armour, ammunition int32
	weapon                     wire.Weapon
}

type player struct {
	team int32
	// shown says that the player is in the newest snapshot: alive, and near.
	shown              bool
	position, velocity play.Vec
	// sent is the state that the server sent last, and body is that carried forward.
	sent, body physics.Body
}

// maxAge is more ticks than the server leaves a state unchanged for.
const maxAge = int32(4 * time.Second / tick)

// reckon brings a player to the tick of a snapshot, if the map is known. While
// the game is paused, the state's tick is 0.
func (p *player) reckon(sent physics.Body, now int32, tiles *physics.Map) {
	if sent != p.sent {
		p.sent, p.body = sent, sent
	}
	for tiles != nil && sent.Tick > 0 && p.body.Tick < now && now-sent.Tick <= maxAge {
		p.body.Step(tiles)
	}
	p.position, p.velocity = upright(p.body.Position).Scale(1.0/unitsPerMetre), upright(p.body.Velocity).Scale(velocityUnit)
}

func bodyOf(fields []int32) physics.Body {
	point := func(x, y int) physics.Point { return physics.Point{X: fields[x], Y: fields[y]} }
	return physics.Body{
		Tick: fields[snapshot.CharacterTick], Direction: min(max(fields[snapshot.CharacterDirection], -1), 1),
		Position: point(snapshot.CharacterX, snapshot.CharacterY), Velocity: point(snapshot.CharacterVelocityX, snapshot.CharacterVelocityY),
		Hook: physics.Hook{
			State: fields[snapshot.CharacterHookState], OnPlayer: fields[snapshot.CharacterHooked] >= 0,
			Position: point(snapshot.CharacterHookX, snapshot.CharacterHookY), Aim: point(snapshot.CharacterHookAimX, snapshot.CharacterHookAimY),
		},
	}
}

func isClient(n int32) bool { return n >= 0 && n < wire.MaxClients }

// update takes in a snapshot, and passes on the events that it reveals.
func (w *world) update(now time.Duration, s *snapshot.Snapshot, notice func(play.Event)) {
	var shown [wire.MaxClients]bool
	for id, fields := range s.Items(snapshot.Character) {
		n := int32(id)
		if !isClient(n) {
			break
		}
		p := &w.players[n]
		shown[n] = true
		p.reckon(bodyOf(fields), s.Tick, w.tiles)
		if n == w.self {
			w.health, w.armour = fields[snapshot.CharacterHealth], fields[snapshot.CharacterArmour]
			w.ammunition, w.weapon = fields[snapshot.CharacterAmmunition], wire.Weapon(fields[snapshot.CharacterWeapon])
		}
		switch {
		case p.shown:
		case n == w.self:
			notice(play.Event{Kind: eventSpawned, Time: now, Other: play.EntityID(n)})
		case !w.hasTeams || p.team != w.players[w.self].team:
			notice(play.Event{Kind: eventEnemySeen, Time: now, Other: play.EntityID(n)})
		}
	}
	for n := range w.players {
		w.players[n].shown = shown[n]
	}
	for _, fields := range s.Items(snapshot.Damage) {
		if fields[snapshot.DamageClient] == w.self {
			damage := fields[snapshot.DamageHealth] + fields[snapshot.DamageArmour]
			notice(play.Event{Kind: eventHurt, Time: now, Other: play.EntityID(w.self), Value: float64(damage)})
		}
	}
}

// upright converts from the game's axes, where y points down the screen.
func upright(p physics.Point) play.Vec { return play.Vec{X: float64(p.X), Z: -float64(p.Y)} }

// look fills in a view.
func (w *world) look(view *play.View) {
	stats := view.Self.Stats[:0]
	view.Self = w.entity(w.self)
	if view.Self.Alive {
		view.Self.Stats = append(stats, float64(w.health), float64(w.armour), float64(w.ammunition))
	} else {
		view.Self.Stats = append(stats, 0, 0, 0)
	}
	view.Others = view.Others[:0]
	for n := range int32(len(w.players)) {
		if n != w.self && w.players[n].shown {
			view.Others = append(view.Others, w.entity(n))
		}
	}
}

func (w *world) entity(n int32) play.Entity {
	p := &w.players[n]
	// The game shows a player all who are near, even behind a wall.
	e := play.Entity{ID: play.EntityID(n), Position: p.position, Velocity: p.velocity, Visible: true, Alive: p.shown}
	if w.hasTeams {
		e.Team = int(p.team) + 1
	}
	return e
}
