package arena

import (
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// senses is what a client last made of the world, for its behaviour.
type senses struct {
	self      game.Status
	sawEnemy  bool
	lastEnemy game.Entity
	// stats backs the Stats of a view's entities.
	stats []float64
}

// look fills in a behaviour's view.
func (c *client) look(view *play.View) {
	poses := c.scene.poses(c.seenBy(view.Time, c.predictor.Newest()+1), c.rules.Entities())
	avatar, s := c.predictor.Present(), &c.senses
	s.stats = slices.Grow(s.stats[:0], statCount+c.rules.Seats)[:statCount]

	// The bot's body is predicted, but its health waits for the server.
	self := game.Pose{Position: avatar.Position, Status: s.self}
	view.Self = entityOf(c.self, &self)
	view.Self.Velocity, view.Self.Visible, view.Self.Stats = metres(avatar.Velocity), true, s.stats
	c.ownStats(s.stats, &avatar.Gear)

	view.Others, s.sawEnemy = slices.Grow(view.Others[:0], len(poses)-1), false
	for i := range poses {
		e, pose := game.Entity(i), &poses[i]
		if pose.Kind == game.Absent || e == c.self {
			continue
		}
		other := entityOf(e, pose)
		other.Visible = game.InSight(c.rules, avatar.Position, e, pose, poses)
		if pose.Kind == game.Player && i < c.rules.Solids() {
			s.stats = append(s.stats, float64(pose.Health))
			other.Stats = s.stats[len(s.stats)-1:]
			s.sawEnemy = s.sawEnemy || other.Visible && c.isEnemy(pose)
		}
		view.Others = append(view.Others, other)
	}
}

func entityOf(e game.Entity, pose *game.Pose) play.Entity {
	return play.Entity{
		ID: play.EntityID(e), Kind: int(max(pose.Kind, game.Player) - game.Player), Team: int(pose.Team), Alive: pose.Alive,
		Position: metres(pose.Centre()), Velocity: metres(pose.Drift.Velocity()),
	}
}

func (c *client) ownStats(stats []float64, gear *game.Gear) {
	seconds := func(ticks uint16) float64 { return (time.Duration(ticks) * c.rules.Tick).Seconds() }
	stats[statHealth], stats[statAmmo] = float64(c.senses.self.Health), float64(gear.Ammo)
	stats[statReloading], stats[statShielded] = seconds(gear.Reloading), 0
	if gear.Shielded() {
		stats[statShielded] = 1
	}
	for i, timers := range gear.Abilities {
		stats[statCooldowns+i] = seconds(timers.Cooldown)
	}
}

func (c *client) isEnemy(pose *game.Pose) bool {
	return pose.Kind == game.Player && pose.Alive && pose.Team != c.senses.self.Team
}

// notice tells the pilot what a snapshot says has happened.
func (c *client) notice(now time.Duration, snapshot *wire.Snapshot) {
	tell := func(kind int, other game.Entity, value uint8) {
		c.pilot.Notice(play.Event{Kind: kind, Time: now, Other: play.EntityID(other), Value: float64(value)})
	}
	was, is := c.senses.self, snapshot.World.Poses[c.self].Status
	c.senses.self = is
	if is.Life == was.Life && is.Health < was.Health {
		tell(eventHurt, c.self, was.Health-is.Health)
	}
	if was.Alive && !is.Alive {
		tell(eventDied, c.self, 0)
	}
	if is.Alive && (!was.Alive || is.Life != was.Life) {
		tell(eventSpawned, c.self, 0)
	}
	for i := range snapshot.Journal {
		if verdict := &snapshot.Journal[i].Verdict; verdict.Outcome == game.Hit {
			tell(eventHit, verdict.Victim, 0)
			if verdict.Fatal {
				tell(eventKilled, verdict.Victim, 0)
			}
		}
	}
	if c.pilot.Awaits(eventEnemySeen) {
		enemy := c.enemyInSight(now)
		if enemy != game.Nobody && !c.senses.sawEnemy {
			tell(eventEnemySeen, enemy, 0)
		}
		c.senses.sawEnemy = enemy != game.Nobody
	}
}

// enemyInSight draws only what it must, since it runs on most snapshots. While
// an enemy is in sight it does not matter which, so the last is tried first.
func (c *client) enemyInSight(now time.Duration) game.Entity {
	b, s := c.scene.bracket(c.seenBy(now, c.predictor.Newest()+1)), &c.senses
	movers := c.scene.draw(&b, int(game.PlayerAt(0)))
	inSight := func(e game.Entity) bool {
		if !c.isEnemy(&b.before.Poses[e]) {
			return false
		}
		enemy := b.before.Poses[e]
		c.scene.place(&enemy, &b, e)
		return game.InSight(c.rules, c.predictor.Present().Position, e, &enemy, movers)
	}
	if s.sawEnemy && inSight(s.lastEnemy) {
		return s.lastEnemy
	}
	for e := range game.Entity(c.rules.Solids()) {
		if inSight(e) {
			s.lastEnemy = e
			return e
		}
	}
	return game.Nobody
}
