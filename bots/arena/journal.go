package arena

import (
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/games/arena/tally"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// recordJournal records what the server did since the last snapshot. Each
// sample is stamped with when the client reckons that it happened.
func (c *client) recordJournal(now, arrived time.Duration, snapshot *wire.Snapshot) {
	recorder, sent := c.config.Recorder, arrived-c.clock.RoundTrip()/2
	if missing := c.missingTicks(snapshot); missing > 0 && snapshot.Epoch != 0 {
		recorder.Count(metric.JournalOverflow, now, int(missing))
		c.reported += time.Duration(missing) * c.rules.Tick
	}
	for i := range snapshot.Journal {
		record := &snapshot.Journal[i]
		at := max(0, sent-time.Duration(snapshot.Tick-record.Outside.Tick)*c.rules.Tick)
		if at >= c.stopAt {
			return
		}
		if record.Epoch != 0 && !record.Second { // Before the first input has come, a tick says nothing of the player.
			c.reported += c.rules.Tick
		}
		tally.Record(recorder, c.rules, at, record)
		if record.Timing.Measured {
			c.recordTiming(at, record.Timing)
		}
		if prediction := c.predictor.At(record.Seq); record.Turn == wire.Ran && prediction != nil {
			recorder.Observe(metric.InputLatency, now, metric.Ms(now-prediction.Taken))
			if record.Outside.Tick == snapshot.Tick {
				ranAgo := c.clock.Now(now) - time.Duration(snapshot.Tick)*c.rules.Tick
				recorder.Observe(metric.InputLead, at, metric.Ms(max(0, now-ranAgo-prediction.Taken)))
			}
		}
	}
}

// missingTicks is how many ticks since the last snapshot the journal leaves out.
func (c *client) missingTicks(snapshot *wire.Snapshot) int64 {
	if len(snapshot.Journal) == 0 {
		return snapshot.Tick - c.inbound.tick
	}
	return snapshot.Journal[0].Outside.Tick - c.inbound.tick - 1
}

func (c *client) recordTiming(at time.Duration, timing wire.Timing) {
	recorder := c.config.Recorder
	late, took := time.Duration(timing.Late)*time.Microsecond, time.Duration(timing.Took)*time.Microsecond
	recorder.Count(metric.MatchTicks, at, 1)
	recorder.Observe(metric.TickTime, at, metric.Ms(took))
	recorder.Observe(metric.TickLateness, at, metric.Ms(late))
	if late+took > c.rules.Tick {
		recorder.Count(metric.TickOverruns, at, 1)
	}
}
