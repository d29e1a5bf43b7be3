package arena

import (
	"github.com/loadbot-project/loadbot/bots"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// A ledger is the server's side of the player, as far as the journal has told it.
type ledger struct {
	// confirmed is the player after the input seq of the given epoch.
	confirmed game.Avatar
	seq       int64
	epoch     uint8
	// last is the input that the server would repeat.
	last game.Input
	// fired says that the last step that was replayed fired the weapon.
	fired bool
	// blind says that the journal had a gap, and no input has run since.
	blind bool
}

type prediction = bots.Prediction[command, game.Avatar]

// audit replays the journal from the last confirmed state. It judges the hits
// that the journal judges, and returns why the prediction went wrong, if it did.
func (c *client) audit(snapshot *wire.Snapshot) (cause string) {
	l := &c.ledger
	l.blind = l.blind || c.missingTicks(snapshot) > 0 && snapshot.Epoch != 0
	if l.blind {
		c.forgetHits(snapshot)
	}
	blind := l.blind
	// Most snapshots agree with the prediction, and need no steps.
	replays := len(c.hits) > 0 || c.predictor.Mispredicted(snapshot.Ack, snapshot.Avatar)

	for i := range snapshot.Journal {
		record := &snapshot.Journal[i]
		if ran := c.predictor.At(record.Seq); record.Turn == wire.Ran && ran != nil {
			l.last, l.blind = ran.Input.Input, false
		}
		if replays {
			cause = c.replay(record, cause)
			c.judgeHits(record)
		}
		l.seq, l.epoch = record.Seq, record.Epoch
	}
	exact := l.confirmed == snapshot.Avatar
	l.confirmed = snapshot.Avatar
	switch {
	case blind:
		// With nothing to replay, the client can only take the server's word.
		return metric.CauseResync
	case !exact || cause == "":
		return metric.CauseUnexplained
	default:
		return cause
	}
}

// replay applies one record to the ledger. Given why the ledger differed from
// the prediction before, or "" if it did not, it returns the same for after.
func (c *client) replay(record *wire.Record, cause string) string {
	l, before := &c.ledger, record.Seq
	if record.Turn.Steps() {
		before--
	}
	switch {
	case record.Epoch != c.pacing.epoch:
		// The client has given these inputs up, and predicts nothing of them.
		cause = ""
	case l.confirmed == c.predicted(before):
		cause = ""
	case record.Epoch != l.epoch:
		cause = metric.CauseResync
	case cause == "" && before != l.seq:
		cause = metric.CauseLostInput
	}
	if !record.Turn.Steps() {
		return cause
	}
	from := l.confirmed
	l.fired = c.step(c.rules, c.seat, &l.confirmed, &l.last, &record.Outside)&game.Fire != 0
	switch expected := c.predicted(record.Seq); {
	case l.confirmed == expected:
		return ""
	case cause == "":
		return c.blame(from, expected, record)
	default:
		return cause
	}
}

// predicted is the client's belief about the player after an input. For an
// input that it has yet to make, that is its present.
func (c *client) predicted(seq int64) game.Avatar {
	if p := c.predictor.At(seq); p != nil {
		return p.State
	}
	return *c.predictor.Present()
}

// blame finds what made one step end elsewhere than expected. It runs the step
// as the client did, then swaps in what the server did, a part at a time.
func (c *client) blame(from, expected game.Avatar, record *wire.Record) string {
	t := &c.trial
	t.input, t.outside = c.ledger.last, game.Outside{Tick: record.Outside.Tick}
	departs := func() bool {
		t.avatar = from
		c.step(c.rules, c.seat, &t.avatar, &t.input, &t.outside)
		return t.avatar != expected
	}
	if made := c.predictor.At(record.Seq); made != nil {
		t.input, t.outside = made.Input.Input, made.Input.guess()
		if departs() {
			return metric.CauseUnexplained
		}
	} else if departs() {
		return metric.CauseRepeatedInput
	}
	t.outside.Fate = record.Outside.Fate
	if departs() {
		return metric.CauseRespawn
	}
	t.outside.Knockback = record.Outside.Knockback
	if departs() {
		return metric.CauseKnockback
	}
	t.input = c.ledger.last
	if departs() {
		return metric.CauseRepeatedInput
	}
	t.outside.Granted = record.Outside.Granted
	if departs() {
		return metric.CauseAbility
	}
	return metric.CauseCollision
}
