package run

import (
	"time"

	"github.com/loadbot-project/loadbot/internal/result/aggregate"
)

// settlingTime is how long a server may go on taking memory for a player who has joined, as its history of snapshots fills.
const settlingTime = 5 * time.Second

// A headcount follows the players from one reading of a server to the next, so that their coming and going is no part of a growth.
type headcount struct {
	// settle is how long after a new peak the readings are still left out.
	settle time.Duration
	// peak is the most that have played at once, and was first seen at peakAt.
	peak   int
	peakAt time.Duration
}

// load includes the peak, since a server seldom gives back the memory of those who have left.
func (h *headcount) load(now time.Duration, playing, arriving int) aggregate.Load {
	if playing > h.peak {
		h.peak, h.peakAt = playing, now
	}
	if playing+arriving > h.peak || now-h.peakAt < h.settle {
		return aggregate.RisingLoad
	}
	return aggregate.Load(h.peak+1)<<32 | aggregate.Load(playing)
}
