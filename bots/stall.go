package bots

import (
	"time"

	"github.com/loadbot-project/loadbot/driver"
)

const (
	// overtakenMax is far longer than reordering can keep every snapshot out of date.
	overtakenMax = time.Second
	// firstAckMax is how long a life may have waited for its first acknowledgement, and still end well.
	firstAckMax = 2 * time.Second
	// stallStepMax keeps a gap between snapshots, which has a timeout of its own, from counting as a stall.
	stallStepMax = 250 * time.Millisecond
)

// stall tracks snapshots that keep coming and tell nothing of the client's inputs.
// Those show no corrections, so the game would pass for a perfect one.
type stall struct {
	// unacked is how long snapshots have left the inputs unacknowledged, and overtaken how long all were out of date.
	unacked, overtaken time.Duration
	heard              time.Duration
	everAcked          bool
}

func (c *Client[Input, State]) watchForStall(now time.Duration, s *Snapshot[State]) {
	w := &c.stall
	passed := min(now-w.heard, stallStepMax)
	w.heard = now
	if c.isOvertaken(s) {
		w.overtaken += passed
		return
	}
	w.overtaken = 0
	if s.Ack > c.latest.Ack {
		w.unacked, w.everAcked = 0, true
	} else if c.inputs.Newest() > s.Ack && !c.frames.Paused(now) {
		w.unacked += passed
	}
}

func (c *Client[Input, State]) isOvertaken(s *Snapshot[State]) bool {
	return s.Ack < c.latest.Ack || s.Repeated < c.latest.Repeated
}

// Stalled reports whether snapshots have told nothing of the inputs for so long that the bot
// must be dropped, and with what status. Its owner asks after each snapshot, and on leaving.
func (c *Client[Input, State]) Stalled(leaving bool) (driver.Status, bool) {
	switch w := &c.stall; {
	case w.overtaken > overtakenMax:
		return driver.Status{
			State: driver.Dropped, Reason: "snapshots went back",
			Hint: "a snapshot's ack and repeated must never fall: unwrap an ack that wraps around, and sum repeated since the join",
		}, true
	case w.unacked > c.config.Client.Timeout, leaving && !w.everAcked && w.unacked > firstAckMax:
		return driver.Status{
			State: driver.Dropped, Reason: "inputs not acknowledged",
			Hint: "snapshots kept coming, but their ack stood still: see that the inputs reach the server, and that it can read them",
		}, true
	}
	return driver.Status{}, false
}
