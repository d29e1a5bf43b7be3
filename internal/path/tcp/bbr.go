package tcp

import (
	"math"
	"slices"
	"time"
)

// Windows are in segments, and rates in segments a second.
const (
	initialWindow = 10
	windowMin     = 4
	// windowSlack keeps a link full although acknowledgements come in pairs.
	windowSlack = 6

	startupGain = 2.885
	cruiseGain  = 2
	// Startup ends when the rate has grown by less than this in so many rounds.
	startupGrowth = 1.25
	startupRounds = 3
	// rateRounds is how long the highest rate is remembered.
	rateRounds = 10

	// The least round trip is measured anew when it is this old, for this long.
	rttLifetime  = 10 * time.Second
	rttProbeTime = 200 * time.Millisecond
)

// paceGains lasts a round trip each: it looks for a higher rate, drains the queue that this made, and rests.
var paceGains = [...]float64{1.25, 0.75, 1, 1, 1, 1, 1, 1}

type mode uint8

const (
	startup mode = iota
	drain
	cruise
	probeRTT
)

// A bbr sets the congestion window and the pace from the highest rate and the least
// round trip that it has lately seen, as version 1 of BBR does.
type bbr struct {
	window int
	pace   float64
	mode   mode
	// priorWindow comes back after a recovery or a probe of the round trip.
	priorWindow int
	phase       phase
	// conserving lets only as many segments go as arrive, for a recovery's first round.
	conserving bool

	progress
	// Until this many segments are delivered, the writer limits the rate, and not the link.
	limitedUntil int64
	// A round ends when a segment arrives that was sent after roundEnd were delivered.
	round    int
	roundEnd int64

	rates       [rateRounds]float64
	ratesRound  int
	startupRate float64
	flatRounds  int

	rtt, rttAt time.Duration
	// restarted says that the link was idle, which is as good as a probe of the round trip.
	restarted  bool
	probeUntil time.Duration
	gain       int
	gainAt     time.Duration
}

// A progress is how far delivery had come when a segment was sent. Its acknowledgement then gives a rate.
type progress struct {
	delivered int64
	// deliveredAt is when the last of those was acknowledged, and sentAt when it had been sent.
	deliveredAt, sentAt time.Duration
	limited             bool
}

// An ack is what one acknowledgement told.
type ack struct {
	now                     time.Duration
	acked, lost             int
	priorInFlight, inFlight int
	phase                   phase
	// newest is the last to be sent of the segments that it acknowledges, and rtt what that took.
	newest segment
	rtt    time.Duration
}

func (a *ack) add(s *segment, rtt time.Duration) {
	a.acked++
	if s.sent >= a.newest.sent {
		a.newest, a.rtt = *s, max(rtt, rttMin)
	}
}

func newBBR() bbr { return bbr{window: initialWindow, rtt: never} }

func (b *bbr) limitByWriter(inFlight int) { b.limitedUntil = max(b.delivered+int64(inFlight), 1) }

// mark returns the progress for a segment that is sent now.
func (b *bbr) mark(now time.Duration, idle bool) progress {
	b.limited = b.delivered <= b.limitedUntil
	if idle {
		b.deliveredAt, b.sentAt, b.restarted = now, now, b.limited
	}
	return b.progress
}

// spacing is how long so many full segments take at the pace.
func (b *bbr) spacing(segments float64) time.Duration {
	return time.Duration(segments / b.pace * float64(time.Second))
}

func (b *bbr) rate() float64 { return slices.Max(b.rates[:]) }

func (b *bbr) filled() bool { return b.flatRounds >= startupRounds }

// target is the window for a multiple of what the link holds.
func (b *bbr) target(gain float64) int {
	return int(math.Ceil(min(gain*b.rate()*b.rtt.Seconds(), segmentsMax))) + windowSlack
}

func (b *bbr) update(a *ack) {
	if a.acked > 0 {
		b.measureRate(a)
		b.measureRTT(a)
		b.steer(a)
	}
	b.setWindow(a)
}

func (b *bbr) measureRate(a *ack) {
	then := a.newest.progress
	b.delivered += int64(a.acked)
	b.deliveredAt, b.sentAt = a.now, a.newest.sent
	newRound := then.delivered >= b.roundEnd
	if newRound {
		b.round, b.roundEnd, b.conserving = b.round+1, b.delivered, false
	}
	interval := max(a.now-then.deliveredAt, a.newest.sent-then.sentAt, rttMin)
	if rate := float64(b.delivered-then.delivered) / interval.Seconds(); !then.limited || rate >= b.rate() {
		for b.ratesRound = max(b.ratesRound, b.round-rateRounds); b.ratesRound < b.round; {
			b.ratesRound++
			b.rates[b.ratesRound%rateRounds] = 0
		}
		b.rates[b.round%rateRounds] = max(b.rates[b.round%rateRounds], rate)
	}
	if newRound && !then.limited && !b.filled() {
		b.flatRounds++
		if b.rate() >= startupGrowth*b.startupRate {
			b.startupRate, b.flatRounds = b.rate(), 0
		}
	}
}

func (b *bbr) measureRTT(a *ack) {
	stale := a.now > b.rttAt+rttLifetime && b.rtt != never
	if a.rtt < b.rtt || stale {
		b.rtt, b.rttAt = a.rtt, a.now
	}
	if stale && !b.restarted && b.mode != probeRTT {
		b.saveWindow()
		b.mode, b.probeUntil = probeRTT, never
	}
	b.restarted = false
	if b.mode != probeRTT {
		return
	}
	b.limitByWriter(a.inFlight)
	switch {
	case b.probeUntil == never && a.inFlight <= windowMin:
		b.probeUntil = a.now + max(rttProbeTime, b.rtt)
	case a.now > b.probeUntil:
		b.mode, b.rttAt, b.window = startup, a.now, max(b.window, b.priorWindow)
	}
}

// steer moves from mode to mode, and sets the pace.
func (b *bbr) steer(a *ack) {
	if b.mode == startup && b.filled() {
		b.mode = drain
	}
	if b.mode == drain && a.inFlight <= b.target(1) {
		b.mode, b.gain, b.gainAt = cruise, len(paceGains)-1, a.now
	}
	switch b.mode {
	case startup:
		if b.pace == 0 {
			b.pace = startupGain * initialWindow / b.rtt.Seconds()
		}
		b.pace = max(b.pace, startupGain*b.rate())
	case drain:
		b.pace = b.rate() / startupGain
	case cruise:
		if b.gainIsOver(a) {
			b.gain, b.gainAt = (b.gain+1)%len(paceGains), a.now
		}
		b.pace = paceGains[b.gain] * b.rate()
	}
}

func (b *bbr) gainIsOver(a *ack) bool {
	lasted := a.now-b.gainAt > b.rtt
	switch gain := paceGains[b.gain]; {
	case gain > 1:
		return lasted && (a.lost > 0 || a.priorInFlight >= b.target(gain))
	case gain < 1:
		return lasted || a.priorInFlight <= b.target(1)
	}
	return lasted
}

func (b *bbr) saveWindow() {
	if b.phase == open && b.mode != probeRTT {
		b.priorWindow = 0
	}
	b.priorWindow = max(b.priorWindow, b.window)
}

func (b *bbr) timeOut() {
	b.saveWindow()
	b.window, b.phase, b.startupRate = 1, afterTimeout, 0
}

func (b *bbr) setWindow(a *ack) {
	switch {
	case a.phase == afterLoss && b.phase != afterLoss:
		b.saveWindow()
		b.window, b.conserving, b.roundEnd = a.inFlight+a.acked, true, b.delivered
	case a.phase == open && b.phase != open:
		b.window, b.conserving = max(b.window, b.priorWindow), false
	default:
		b.window -= a.lost
	}
	b.phase = a.phase

	switch {
	case b.conserving:
		b.window = max(b.window, a.inFlight+a.acked, 1)
	case b.filled():
		b.window = max(min(b.window+a.acked, b.target(cruiseGain)), windowMin)
	case b.window < b.target(startupGain) || b.delivered < initialWindow:
		b.window = max(b.window+a.acked, windowMin)
	}
	if b.mode == probeRTT {
		b.window = min(b.window, windowMin)
	}
}
