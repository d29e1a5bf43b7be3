package arena

import (
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// A predictedHit waits for the server's verdict.
type predictedHit struct {
	seq   int64
	fired time.Duration
	aim   game.Aim
	seen  game.Moment
	// targetAt is where the client saw its target.
	targetAt game.Vec
	// extrapolated says that the target was guessed, to stay within max_rewind.
	extrapolated bool
}

// shoot predicts the impact of the newest input's shot, and makes its claim.
func (c *client) shoot(now time.Duration, shot *prediction) {
	c.config.Recorder.Count(metric.Shots, now, 1)
	seq := c.predictor.Newest()
	seen := c.seenBy(now, seq)
	poses := c.scene.poses(seen, c.rules.Solids())
	claim := &shot.Input.Claim
	*claim = game.Claim{Made: true, Seen: uint32(seen) % (1 << game.SeenBits), Target: game.Nobody}

	struck := game.Trace(c.rules, game.ShotFrom(shot.State.Position, shot.Input.Aim), poses[c.self].Team, poses).Entity
	if struck == game.Nobody || poses[struck].Kind != game.Player || poses[struck].Shielded ||
		c.clock.RoundTrip() > c.config.Client.PredictImpactsBelow {
		return
	}
	claim.Target = struck
	c.config.Recorder.Count(metric.HitsPredicted, now, 1)
	c.hits = append(c.hits, predictedHit{
		seq: seq, fired: now, aim: shot.Input.Aim, seen: seen, targetAt: poses[struck].Position,
		extrapolated: seen > game.MomentOf(c.scene.newest().Tick),
	})
}

// judgeHits judges the hits whose turn has come with a record that the ledger
// has just replayed. A denial counts at the time of its shot, as its base does.
func (c *client) judgeHits(record *wire.Record) {
	last := record.Seq
	if record.Epoch != c.pacing.epoch {
		// The inputs of a new epoch get another turn.
		last = min(last, c.pacing.start.First-1)
	}
	for len(c.hits) > 0 && c.hits[0].seq <= last {
		if cause := c.denial(&c.hits[0], record); cause != "" {
			c.config.Recorder.CountCause(metric.HitsDenied, c.hits[0].fired, cause, 1)
		}
		c.hits = slices.Delete(c.hits, 0, 1)
	}
}

// forgetHits drops the hits whose verdicts fell in a gap of the journal.
func (c *client) forgetHits(snapshot *wire.Snapshot) {
	c.hits = slices.DeleteFunc(c.hits, func(hit predictedHit) bool { return hit.seq <= snapshot.Ack })
}

// denial returns why a hit did not count, or "" if it did.
func (c *client) denial(hit *predictedHit, record *wire.Record) string {
	verdict, shooter := &record.Verdict, &c.ledger.confirmed
	switch {
	case record.Seq == hit.seq && verdict.Outcome == game.Hit:
		return ""
	case record.Seq != hit.seq || record.Turn != wire.Ran:
		return metric.CauseShotLost
	case verdict.Outcome != game.NoShot && !c.judgedAsSeen(hit, record):
		return metric.CauseUnexplained
	case verdict.Outcome == game.Mitigated:
		return metric.CauseMitigated
	case verdict.Outcome == game.AlreadyDead, shooter.Dead:
		return metric.CauseAlreadyDead
	case verdict.Outcome == game.Blocked:
		return metric.CauseBlocked
	case verdict.Outcome == game.NoShot && !c.ledger.fired:
		return metric.CauseMispredicted
	case verdict.Outcome == game.NoShot, game.Strikes(game.ShotFrom(shooter.Position, hit.aim), verdict.TargetAt):
		// The replay says that the weapon fired, or that the shot was on target.
		return metric.CauseUnexplained
	case !game.Strikes(game.ShotFrom(shooter.Position, hit.aim), hit.targetAt):
		return metric.CauseMispredicted
	case verdict.Clamped, hit.extrapolated:
		return metric.CauseRewindClamped
	default:
		// The target did not move in a straight line between two snapshots.
		return metric.CauseMispredicted
	}
}

// judgedAsSeen reports whether the server went back to the moment that the
// shooter saw, as far as max_rewind allows.
func (c *client) judgedAsSeen(hit *predictedHit, record *wire.Record) bool {
	lag, limit := game.MomentOf(record.Outside.Tick)-hit.seen, c.rules.Moments(c.rules.MaxRewind)
	return game.Moment(record.Verdict.Rewind) == max(0, min(lag, limit)) && record.Verdict.Clamped == (lag > limit)
}
