package bots

import (
	"errors"
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
)

// A Snapshot is what a server tells a [Client]. Only Ack and State are needed.
type Snapshot[State any] struct {
	// Ack is the number of the last input that the server has dealt with, and State is the player's after it.
	Ack   int64
	State State
	// Queued is how many inputs wait, and Repeated how many ticks have starved since the bot joined.
	Queued, Repeated int
	// QueueDelay is how long the input Ack waited. It is negative if the server had to guess that one.
	QueueDelay time.Duration
	// Cause is the server's word for why the player moved otherwise than predicted.
	Cause string
	// Others and Events are for the bot's behaviour.
	Others []play.Entity
	Events []play.Event
}

// Fields is a set of the optional fields of a [Snapshot] that a client steers and measures by.
type Fields uint8

// The fields.
const (
	Queued Fields = 1 << iota
	Repeated
	QueueDelay
)

// Metrics lists what a [Client] records from snapshots that have these fields.
func (f Fields) Metrics() metric.Set {
	ids := []metric.ID{
		metric.InputsSent, metric.InputWindow, metric.InputLatency, metric.Snapshots, metric.SnapshotGap,
		metric.Corrections, metric.CorrectionDistance, metric.ReplayDepth, metric.Resyncs,
	}
	if f&Queued != 0 {
		ids = append(ids, metric.InputQueueDepth, metric.Dilation, metric.BufferTarget)
	}
	if f&Repeated != 0 {
		ids = append(ids, metric.InputsRepeated, metric.PlayerTicks)
	}
	if f&QueueDelay != 0 {
		ids = append(ids, metric.InputQueueDelay, metric.RTT)
	}
	return metric.Set{Standard: ids, OwnCauses: []metric.ID{metric.Corrections}}
}

// Check refuses the client keys that a group has changed, and that a [Client] cannot honour with these fields.
func (f Fields) Check(group driver.Group) (err error) {
	for _, key := range group.Changed {
		if lacking := needs(key, group.Client.Pacer) &^ f; lacking != 0 {
			err = errors.Join(err, fmt.Errorf("%s: it needs the field %s in the snapshots: add that, or leave the key out", key, lacking.first()))
		}
		if key == "client.interpolation" || key == "client.predict_impacts_below" {
			err = errors.Join(err, fmt.Errorf("%s: it needs a server's verdicts on shots, for which a snapshot has no field: leave the key out for the group %s", key, group.Name))
		}
	}
	return err
}

func needs(key string, pacer driver.Pacer) Fields {
	switch {
	case key == "client.pacer" && pacer == driver.Adaptive:
		return Queued | Repeated | QueueDelay
	case key == "client.buffer_decay", key == "client.max_buffer":
		return Queued | Repeated
	case key == "client.max_dilation":
		return Queued
	}
	return 0
}

func (f Fields) first() string {
	switch {
	case f&Queued != 0:
		return "queued"
	case f&Repeated != 0:
		return "repeated"
	}
	return "queueDelay"
}
