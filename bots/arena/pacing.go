package arena

import (
	"math"
	"time"

	"github.com/loadbot-project/loadbot/bots"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// pacing is a client's lead on the server. An epoch is a stretch in which the
// lead changes only by dilation: one begins on joining, and with each resync.
type pacing struct {
	pacer bots.Pacer
	epoch uint8
	start wire.Start
	// starting is true until a snapshot shows the epoch.
	starting bool
}

// beginEpoch asks the server to run the next input after hold ticks.
func (c *client) beginEpoch(now time.Duration, hold int) {
	first := c.predictor.Newest() + 1
	c.pacing = pacing{
		pacer: *bots.NewPacer(c.config.Client, c.rules.Tick),
		// 0 is the epoch of a player whose first input has yet to come.
		epoch: max(c.pacing.epoch+1, 1),
		start: wire.Start{First: first, Hold: uint16(min(hold, math.MaxUint16))}, starting: true,
	}
	arrival := c.clock.Now(now) + c.clock.RoundTrip()/2
	c.tickOfSeq = int64(arrival/c.rules.Tick) + 1 + int64(hold) - first
}

func (c *client) resync(now time.Duration) {
	c.config.Recorder.Count(metric.Resyncs, now, 1)
	c.predictor.Restart()
	c.beginEpoch(now, c.config.Client.MinBuffer)
}

// pace steers by a snapshot of the present epoch.
func (c *client) pace(now time.Duration, snapshot *wire.Snapshot) {
	c.pacing.starting = false
	newest := len(snapshot.Journal) - 1
	if newest < 0 || !c.steersBy(&snapshot.Journal[newest]) {
		return
	}
	c.tickOfSeq = snapshot.Tick - snapshot.Ack
	feedback := bots.Feedback{Depth: int(snapshot.Journal[newest].Depth)}
	for i := range snapshot.Journal {
		if record := &snapshot.Journal[i]; record.Epoch == c.pacing.epoch {
			c.tellArrivals(record)
			if record.Turn == wire.Repeated || record.Turn == wire.Frozen {
				feedback.Repeats++
			}
		}
	}
	pacer := &c.pacing.pacer
	pacer.Snapshot(now, feedback)
	pacer.Record(c.config.Recorder, now)
	if pacer.Strayed(now, time.Duration(snapshot.Slack)*c.rules.Tick) {
		c.resync(now)
	}
}

// steersBy reports whether a record is a turn of the present epoch, and names
// no input that the client never made.
func (c *client) steersBy(record *wire.Record) bool {
	if record.Epoch != c.pacing.epoch || record.Turn == wire.Idle {
		return false
	}
	return record.Turn != wire.Ran || c.madeInEpoch(record.Seq) != nil
}

func (c *client) madeInEpoch(seq int64) *prediction {
	if seq < c.pacing.start.First {
		return nil
	}
	return c.predictor.At(seq)
}

// tellArrivals tells the pacer how early or late a record's inputs came.
func (c *client) tellArrivals(record *wire.Record) {
	if record.Turn == wire.Ran {
		c.tellArrival(record.Seq, record.Wait.Duration())
	}
	if late := &record.Mishaps; late.Late > 0 {
		c.tellArrival(record.Seq-int64(late.LatestBack), -late.LatestBy.Duration())
	}
}

func (c *client) tellArrival(seq int64, early time.Duration) {
	if prediction := c.madeInEpoch(seq); prediction != nil {
		c.pacing.pacer.Arrived(seq, prediction.Taken, early)
	}
}
