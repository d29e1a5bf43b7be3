package run

import (
	"time"

	"github.com/loadbot-project/loadbot/internal/result/aggregate"
)

const (
	// settlingTime is how long a server may go on taking memory for a player who has joined, as its history of snapshots fills.
	settlingTime = 5 * time.Second
	// lingeringTime is how long a server may keep a player who has left, as it does until its time-out if no goodbye comes.
	lingeringTime = 30 * time.Second
)

// A headcount follows the players from one reading of a server to the next, so that their coming and going is no part of a growth.
type headcount struct {
	// The readings are left out for settle after a new peak, and for linger after a fall.
	settle, linger time.Duration
	// peak is the most that have played at once, and was first seen at peakAt.
	peak   int
	peakAt time.Duration
	// last is the number at the last reading. Those who have left may be with the server until goneAt.
	last   int
	goneAt time.Duration
}

func newHeadcount(duration time.Duration) *headcount {
	return &headcount{settle: min(settlingTime, duration/4), linger: min(lingeringTime, duration/3)}
}

// load includes the peak, since a server seldom gives back the memory of those who have left.
func (h *headcount) load(now time.Duration, playing, arriving int) aggregate.Load {
	if playing > h.peak {
		h.peak, h.peakAt = playing, now
	}
	switch {
	case playing < h.last:
		h.goneAt = now + h.linger
	case playing > h.last: // While bots come and go, some always linger, and waiting for them would leave too few readings.
		h.goneAt = 0
	}
	h.last = playing
	if now < h.goneAt || playing+arriving > h.peak || now-h.peakAt < h.settle {
		return aggregate.ChangingLoad
	}
	return aggregate.Load(h.peak+1)<<32 | aggregate.Load(playing)
}
