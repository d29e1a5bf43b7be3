package bots

import (
	"math"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
)

// A client resyncs when its inputs come too late, or too early beyond its
// largest buffer, for longer than a spike lasts. Dilating by 5% would take two
// seconds to mend the first, with every input lost meanwhile.
const (
	tooLate  = 100 * time.Millisecond
	tooEarly = 200 * time.Millisecond
	outFor   = 250 * time.Millisecond
)

// Feedback is what a snapshot tells a pacer about the server's input queue.
type Feedback struct {
	// Depth is how many inputs were left after the tick had taken its own.
	Depth int
	// Repeats is how many ticks have starved since the last Feedback.
	Repeats int
}

// A Pacer steers how far a client runs ahead of the server, by dilating time.
// The decay pacer needs only Snapshot. The adaptive one also needs Sent and
// Arrived, and panics without them rather than pass for a fixed pacer.
type Pacer struct {
	kind        driver.Pacer
	maxDilation float64
	decay       decayPacer
	adaptive    adaptivePacer
	// outSince is when the slack left its bounds, or 0.
	leastSlack, mostSlack, outSince time.Duration
}

// NewPacer returns the pacer that the client's settings name.
func NewPacer(client driver.ClientSettings, tick time.Duration) *Pacer {
	p := &Pacer{kind: client.Pacer, maxDilation: client.MaxDilation, decay: newDecayPacer(client)}
	p.leastSlack = -max(tooLate, 2*tick)
	p.mostSlack = time.Duration(client.MaxBuffer)*tick + client.Frame + max(tooEarly, 2*tick)
	if p.kind == driver.Adaptive {
		p.adaptive = newAdaptivePacer(client, tick)
	}
	return p
}

// Sent notes that a frame sent new inputs, of which seq is the oldest.
func (p *Pacer) Sent(now time.Duration, seq int64) {
	if p.kind == driver.Adaptive {
		p.adaptive.sent(now, seq)
	}
}

// Arrived notes that the input seq, taken at the given time, reached the
// server so early for its turn, or so late if early is negative.
func (p *Pacer) Arrived(seq int64, taken, early time.Duration) {
	if p.kind == driver.Adaptive {
		p.adaptive.arrived(seq, taken, early)
	}
}

// Snapshot takes the feedback of a new snapshot.
func (p *Pacer) Snapshot(now time.Duration, feedback Feedback) {
	switch p.kind {
	case driver.Decay:
		p.decay.snapshot(now, feedback)
	case driver.Adaptive:
		p.adaptive.learn(now, feedback)
	}
}

// Speed is how fast the client's time should pass; 1 is nominal.
func (p *Pacer) Speed() float64 {
	switch p.kind {
	case driver.Decay:
		return 1 + p.maxDilation*p.decay.urge
	case driver.Adaptive:
		return 1 + p.maxDilation*p.adaptive.urge()
	default:
		return 1
	}
}

// Target is the queue depth that the pacer steers to, in inputs.
func (p *Pacer) Target() float64 {
	if p.kind == driver.Adaptive {
		return p.adaptive.target
	}
	return p.decay.target
}

// Record observes dilation and buffer_target.
func (p *Pacer) Record(to metric.Recorder, now time.Duration) {
	to.Observe(metric.Dilation, now, 100*math.Abs(p.Speed()-1))
	to.Observe(metric.BufferTarget, now, p.Target())
}

// Strayed takes how early the client's inputs come, or how late if slack is negative. It
// reports whether that has been too much to dilate for so long that the client should resync.
func (p *Pacer) Strayed(now, slack time.Duration) bool {
	switch {
	case slack >= p.leastSlack && slack <= p.mostSlack:
		p.outSince = 0
	case p.outSince == 0:
		p.outSince = now
	default:
		return now-p.outSince >= outFor
	}
	return false
}

func (p *Pacer) needsArrivals() bool { return p.kind == driver.Adaptive }
