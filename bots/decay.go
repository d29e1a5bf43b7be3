package bots

import (
	"time"

	"github.com/loadbot-project/loadbot/driver"
)

// decayPacer grows its buffer when the server starves, and lets it decay.
type decayPacer struct {
	minBuffer, maxBuffer float64
	decayPerSecond       float64

	// minBuffer <= target <= maxBuffer.
	target float64
	// urge is the share of the greatest dilation to apply, from -1 to 1.
	urge         float64
	lastSnapshot time.Duration
}

func newDecayPacer(client driver.ClientSettings) decayPacer {
	return decayPacer{
		minBuffer:      float64(client.MinBuffer),
		maxBuffer:      float64(client.MaxBuffer),
		decayPerSecond: client.BufferDecay,
		target:         float64(client.MinBuffer),
	}
}

func (d *decayPacer) snapshot(now time.Duration, feedback Feedback) {
	if feedback.Repeats > 0 {
		d.target = min(d.target+float64(feedback.Repeats), d.maxBuffer)
	} else {
		d.target = max(d.target-d.decayPerSecond*(now-d.lastSnapshot).Seconds(), d.minBuffer)
	}
	d.lastSnapshot = now
	d.urge = max(-1, min(d.target-float64(feedback.Depth), 1))
}
