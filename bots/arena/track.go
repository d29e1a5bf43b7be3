package arena

import (
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// trackScreen tells the bot's story where this frame shows the players.
func (c *client) trackScreen(now time.Duration) {
	if !c.tracker.PredictedDue(now) {
		return
	}
	c.tracker.Predicted(now, metres(c.predictor.Present().Position))
	if !c.tracker.OthersDue(now) {
		return
	}
	b := c.scene.bracket(c.seenBy(now, c.predictor.Newest()))
	b.prefetch()
	for e := range game.Entity(c.rules.Solids()) {
		if pose := b.before.Poses[e]; pose.Kind == game.Player && pose.Alive && e != c.self {
			c.scene.place(&pose, &b, e)
			c.tracker.Other(now, play.EntityID(e), !c.isEnemy(&pose), metres(pose.Position))
		}
	}
}

func (c *client) trackConfirmed(snapshot *wire.Snapshot) {
	if !c.tracker.On() || snapshot.Ack < c.pacing.start.First {
		return
	}
	if prediction := c.predictor.At(snapshot.Ack); prediction != nil {
		c.tracker.Confirmed(prediction.Taken, metres(prediction.Input.firstAt), metres(snapshot.Avatar.Position))
	}
}
