package bots

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/loadbot-project/loadbot/driver"
)

// catchUpMax is the most time that one frame makes up for. Engines bound it,
// or a slow frame would cause a slower one.
const catchUpMax = 250 * time.Millisecond

// An Accumulator schedules a client's frames, and turns the time between them
// into whole steps, carrying the remainder. It applies the client's render
// rate, clock drift and pauses.
type Accumulator struct {
	tick, frame time.Duration
	// rate is the speed of the client's clock; 1 is true.
	rate  float64
	pause driver.Pause

	// Frames are due at origin + n×frame/rate, so a late one shifts no other.
	origin time.Duration
	// last is when the frame that ran most recently was due; last < next.
	last, next time.Duration
	// owed is the time not yet turned into steps; 0 <= owed < tick.
	owed time.Duration
}

// NewAccumulator returns an accumulator whose first frame is due at a time
// drawn from seed, within one frame of now, so that bots are not in lockstep.
func NewAccumulator(client driver.ClientSettings, tick, now time.Duration, seed uint64) *Accumulator {
	random := rand.New(rand.NewPCG(seed, streamFrames))
	a := &Accumulator{tick: tick, frame: frameLength(client, tick), rate: 1 + client.ClockDrift, pause: client.Pause}
	a.origin = now + time.Duration(random.Int64N(int64(a.frame)))
	a.last, a.next = a.origin-a.frame, a.origin
	// Half a tick in hand keeps rounding from moving a step to another frame.
	a.owed = tick / 2
	if a.pause.At == 0 && a.pause.Every > 0 {
		a.pause.At = now + time.Duration(random.Int64N(int64(a.pause.Every)))
	}
	return a
}

// Random streams that derive from one bot's seed.
const (
	streamFrames = iota + 1
	streamWobble
)

func frameLength(client driver.ClientSettings, tick time.Duration) time.Duration {
	if client.Frame > 0 {
		return client.Frame
	}
	return tick
}

// Deadline is when the next frame is due.
func (a *Accumulator) Deadline() time.Duration { return a.next }

// Frame runs the frame that is due at now, if any, with time passing at the
// given speed. It returns how many steps to take, and how much time it gave up
// because the frame came too late to make up for all of it.
func (a *Accumulator) Frame(now time.Duration, speed float64) (steps int, forfeited time.Duration) {
	if now < a.next {
		return 0, 0
	}
	n := a.frameAt(now)
	elapsed := a.due(n) - a.last
	a.last, a.next = a.due(n), a.due(n+1)
	if end := a.pauseEnd(a.next); end > a.next {
		a.next = a.due(a.frameAt(end-1) + 1)
	}

	kept := min(elapsed, max(catchUpMax, 2*a.frame))
	a.owed += time.Duration(math.Round(float64(kept) * a.rate * speed))
	steps = int(a.owed / a.tick)
	a.owed %= a.tick
	return steps, elapsed - kept
}

// Paused reports whether the client is frozen at now, and so reads no packets.
func (a *Accumulator) Paused(now time.Duration) bool { return a.pauseEnd(now) > now }

// pauseEnd returns the end of the pause that covers t, or t if none does.
func (a *Accumulator) pauseEnd(t time.Duration) time.Duration {
	into := t - a.pause.At
	if a.pause.For == 0 || into < 0 {
		return t
	}
	if a.pause.Every > 0 {
		into %= a.pause.Every
	}
	return t + max(0, a.pause.For-into)
}

func (a *Accumulator) due(n int64) time.Duration {
	nominal := time.Duration(n) * a.frame
	return a.origin + nominal + time.Duration(float64(nominal)*(1/a.rate-1))
}

// frameAt returns the number of the last frame that is due by t.
func (a *Accumulator) frameAt(t time.Duration) int64 {
	n := int64(float64(t-a.origin)*a.rate/float64(a.frame)) + 1
	for a.due(n) > t {
		n--
	}
	return n
}
