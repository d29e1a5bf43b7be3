package arena

import (
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// inbound is the stream of snapshots.
type inbound struct {
	reader wire.SnapshotReader
	// tick and arrived are of the newest snapshot, and at first of the welcome.
	tick    int64
	arrived time.Duration
	// timed holds the ticks of the snapshots whose arrival has been timed, and
	// echoed says that one of them had an echo.
	timed  wire.Recent
	echoed bool
}

// receive takes a snapshot. It arrived before now if the client was frozen.
func (c *client) receive(now, arrived time.Duration, body wire.Body, size int) wire.Flaw {
	in, reader := &c.inbound, &c.inbound.reader
	nearTick, nearSeq := in.tick+int64((arrived-in.arrived)/c.rules.Tick), int64(0)
	if c.begun {
		nearSeq = c.predictor.Newest()
	}
	switch {
	case !reader.ReadHeader(body, nearTick, nearSeq):
		return wire.Malformed
	case reader.Token != c.token:
		return wire.BadToken
	case reader.Tick <= in.tick:
		// Leaving out the snapshots that were overtaken would leave out the slow ones.
		c.timeArrival(arrived, &reader.SnapshotHeader)
		return wire.Stale
	}
	reader.Base, reader.World = nil, c.scene.blank()
	if reader.BaseAge > 0 {
		if reader.Base = c.scene.at(reader.Tick - int64(reader.BaseAge)); reader.Base == nil {
			return wire.Unexpected
		}
	}
	if !reader.ReadRest(in.tick) {
		return wire.Malformed
	}

	c.timeArrival(arrived, &reader.SnapshotHeader)
	if now < c.stopAt {
		c.config.Recorder.Count(metric.Snapshots, now, 1)
		c.config.Recorder.Observe(metric.SnapshotSize, now, float64(size))
		if c.begun {
			c.config.Recorder.Observe(metric.SnapshotGap, arrived, metric.Ms(arrived-in.arrived))
		}
	}
	c.apply(now, arrived, &reader.Snapshot)
	in.tick, in.arrived = reader.Tick, arrived
	return wire.Sound
}

// timeArrival sets the clock by a snapshot and measures its round trip, once.
func (c *client) timeArrival(arrived time.Duration, header *wire.SnapshotHeader) {
	in := &c.inbound
	if !in.timed.Add(header.Tick) {
		return
	}
	c.clock.Snapshot(arrived, time.Duration(header.Tick)*c.rules.Tick)
	if !header.Echoes {
		return
	}
	if !in.echoed {
		// The handshake's estimate may include a retry.
		c.clock.Reroute()
	}
	in.echoed = true
	roundTrip := max(0, wire.StampOf(arrived).Since(header.Echo))
	c.clock.Echo(roundTrip)
	c.config.Recorder.Observe(metric.RTT, arrived, metric.Ms(roundTrip))
}

func (c *client) apply(now, arrived time.Duration, snapshot *wire.Snapshot) {
	snapshot.World = c.scene.keep(snapshot.BaseAge, c.moment(now))
	if !c.begun {
		c.begin(now, snapshot)
	}
	c.recordJournal(now, arrived, snapshot)
	if now >= c.stopAt {
		return
	}
	cause := c.audit(snapshot)
	c.notice(now, snapshot)
	if snapshot.Epoch == c.pacing.epoch {
		c.trackConfirmed(snapshot)
		// Replay needs the mapping from inputs to ticks, so pacing comes first.
		c.pace(now, snapshot)
	}
	if snapshot.Epoch == c.pacing.epoch {
		c.reconcile(now, snapshot, cause)
	}
}

func (c *client) reconcile(now time.Duration, snapshot *wire.Snapshot, cause string) {
	correction, replayed := c.predictor.Reconcile(snapshot.Ack, snapshot.Avatar)
	if !replayed || correction.Before == correction.After {
		return
	}
	moved := metres(correction.After.Position.Sub(correction.Before.Position))
	c.config.Recorder.CountCause(metric.Corrections, now, cause, 1)
	c.config.Recorder.ObserveCause(metric.CorrectionDistance, now, cause, moved.Length())
	c.config.Recorder.Observe(metric.ReplayDepth, now, float64(correction.Replayed))
	c.tracker.Corrected(now, metres(correction.Before.Position), metres(correction.After.Position))
}
