package bots

import (
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver"
)

const (
	// adaptiveMemory must outlast the period of the trouble that it is to foresee.
	adaptiveMemory = 2200 * time.Millisecond
	// relearnEvery bounds the cost of sorting at high snapshot rates.
	relearnEvery = 40 * time.Millisecond
	// arrivalSilenceMax is how many fed snapshots may pass with no word of an arrival.
	arrivalSilenceMax = 50
)

// adaptivePacer learns the lead that inputs need, and keeps enough for the
// worst that it remembers. An input's need is the lead that it had less how
// early it came, which does not depend on the pacer's own moves. So the pacer
// steers on its present lead, not on a depth that is a round trip old, and
// cannot overshoot.
//
// Leads and needs are counted from an arbitrary origin, which cancels out.
type adaptivePacer struct {
	tick                 time.Duration
	minBuffer, maxBuffer time.Duration

	needs   []time.Duration // a ring of the newest needs
	sorted  []time.Duration
	arrival int
	learnt  time.Duration

	lead, wanted time.Duration
	target       float64

	hasSent bool
	// fedSnapshots counts those that showed the server running the client's inputs.
	fedSnapshots int
}

func newAdaptivePacer(client driver.ClientSettings, tick time.Duration) adaptivePacer {
	memory := adaptiveMemory/tick + 1
	return adaptivePacer{
		tick:      tick,
		minBuffer: time.Duration(client.MinBuffer) * tick,
		maxBuffer: time.Duration(client.MaxBuffer) * tick,
		needs:     make([]time.Duration, memory),
		sorted:    make([]time.Duration, 0, memory),
		target:    float64(client.MinBuffer),
	}
}

func (a *adaptivePacer) leadOf(seq int64, taken time.Duration) time.Duration {
	return time.Duration(seq)*a.tick - taken
}

func (a *adaptivePacer) sent(now time.Duration, seq int64) {
	a.lead, a.hasSent = a.leadOf(seq, now), true
}

func (a *adaptivePacer) arrived(seq int64, taken, early time.Duration) {
	a.needs[a.arrival%len(a.needs)] = a.leadOf(seq, taken) - early
	a.arrival++
}

func (a *adaptivePacer) learn(now time.Duration, feedback Feedback) {
	if a.arrival > 0 && !a.hasSent || a.arrival == 0 && a.fedSnapshots > arrivalSilenceMax {
		panic("bots: the adaptive pacer cannot steer unless the driver calls Pacer.Sent and Pacer.Arrived")
	}
	if feedback.Repeats == 0 && feedback.Depth > 0 {
		a.fedSnapshots++
	}
	if a.arrival == 0 || now-a.learnt < relearnEvery {
		return
	}
	a.learnt = now
	a.sorted = append(a.sorted[:0], a.needs[:min(a.arrival, len(a.needs))]...)
	slices.Sort(a.sorted)
	last := len(a.sorted) - 1
	// Trouble that came twice counts in full, and a lone freak by half.
	median, worst := a.sorted[len(a.sorted)/2], (a.sorted[last]+a.sorted[max(0, last-1)])/2
	buffer := max(a.minBuffer, min(worst-median, a.maxBuffer))
	a.wanted = median + buffer
	a.target = float64(buffer) / float64(a.tick)
}

// urge leaves a band of one tick alone, since a client that sends once a
// frame can only move its lead by whole frames.
func (a *adaptivePacer) urge() float64 {
	switch {
	case len(a.sorted) == 0:
		return 0
	case a.lead < a.wanted:
		return 1
	case a.lead >= a.wanted+a.tick:
		return -1
	default:
		return 0
	}
}
