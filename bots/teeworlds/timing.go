package teeworlds

import (
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/bots"
	"github.com/loadbot-project/loadbot/driver/metric"
)

const (
	// rememberedInputs covers five seconds. Later reports are ignored.
	rememberedInputs = 256
	// maxTimeLeft is beyond any honest report, either way.
	maxTimeLeft = 10 * time.Second
)

// serverTime is when a tick is due, on the server's clock.
func serverTime(n int32) time.Duration { return time.Duration(n) * tick }

// An inputClock says when each input is due, and measures how they fared, from
// the server's reports of how long before its tick each one arrived.
type inputClock struct {
	recorder metric.Recorder
	// lead is how early an input should arrive.
	lead time.Duration
	// uplink tells at what time on the server's clock an input would arrive.
	// It is a guess until steered is set. Its samples do not depend on when
	// inputs are sent, so the steering cannot swing.
	uplink  bots.ServerClock
	steered bool

	// last is the newest tick that has had its input, or been skipped.
	last int32
	sent [rememberedInputs]sentInput
	// unconfirmed has up to rememberedInputs that were reported, and that no
	// snapshot has yet shown the effect of.
	unconfirmed []sentInput
	// echo is the newest input that was reported in the datagram being read.
	echo sentInput
	// snapshot is the newest tick that the server has shown.
	snapshot int32
	// closeCallsLate is how the last close call that could be decided went.
	closeCallsLate bool
}

type sentInput struct {
	tick   int32
	sentAt time.Duration
	// arrival is on the server's clock, and known once reported is set.
	reported bool
	arrival  time.Duration
	// closeCall marks a report of 0 ms. The server rounds towards zero, so the
	// input was under a millisecond early or late, and only a snapshot can tell which.
	closeCall bool
}

// start makes a first guess from a snapshot that has just come.
func (c *inputClock) start(now time.Duration, snapshot int32, roundTrip time.Duration) {
	c.uplink.Snapshot(now, serverTime(snapshot)+roundTrip)
	c.last = c.tickAt(now)
}

func (c *inputClock) tickAt(now time.Duration) int32 {
	return int32((c.uplink.Arriving(now) + c.lead) / tick)
}

// deadline is when the next input is due.
func (c *inputClock) deadline() time.Duration {
	return serverTime(c.last+1) - c.lead - c.uplink.Arriving(0)
}

// advance moves last on to the tick that is due, and returns by how many.
func (c *inputClock) advance(now time.Duration) int32 {
	passed := max(0, c.tickAt(now)-c.last)
	c.last += passed
	return passed
}

func (c *inputClock) slot(n int32) *sentInput { return &c.sent[uint32(n)%rememberedInputs] }

// noteSent records that the input for last has gone, in a datagram of this size.
func (c *inputClock) noteSent(now time.Duration, size int) {
	*c.slot(c.last) = sentInput{tick: c.last, sentAt: now}
	c.recorder.Count(metric.InputsSent, now, 1)
	c.recorder.Observe(metric.InputSize, now, float64(size))
}

// noteReport takes the server's word that the input for tick n came with
// timeLeft to spare, which is negative for a late one.
func (c *inputClock) noteReport(n int32, timeLeft time.Duration) {
	input := c.slot(n)
	if n <= 0 || input.tick != n || input.reported || timeLeft.Abs() > maxTimeLeft {
		return
	}
	input.reported, input.arrival = true, serverTime(n)-timeLeft
	if input.closeCall = timeLeft == 0; input.closeCall && n == c.snapshot {
		c.closeCallsLate = true // its tick's snapshot had left before it came
	}
	c.echo = *input
	if len(c.unconfirmed) < rememberedInputs {
		c.unconfirmed = append(c.unconfirmed, *input)
	}
	if !c.steered {
		c.uplink, c.steered = bots.ServerClock{}, true
	}
	c.uplink.Snapshot(input.sentAt, input.arrival)

	// Stamped like inputs_sent, so that no span has more reports than inputs.
	c.recorder.Count(inputsTimed, input.sentAt, 1)
	if !input.closeCall {
		c.recordArrival(*input, timeLeft < 0)
	}
}

func (c *inputClock) recordArrival(input sentInput, late bool) {
	if late {
		c.recorder.Count(metric.InputsLate, input.sentAt, 1)
	} else {
		c.recorder.Observe(metric.InputQueueDelay, input.sentAt, metric.Ms(serverTime(input.tick)-input.arrival))
	}
}

// noteEcho measures a round trip, if this datagram has brought both a report
// and a part of snapshot n. The server holds reports back until it has a
// snapshot to send, so the report was held from the input's arrival to tick n.
func (c *inputClock) noteEcho(now time.Duration, n int32) {
	if c.echo.reported {
		held := max(0, serverTime(n)-c.echo.arrival)
		c.recorder.Observe(metric.RTT, now, metric.Ms(max(0, now-c.echo.sentAt-held)))
		c.echo = sentInput{}
	}
}

// noteSnapshot confirms the reported inputs that had run by tick n. A late
// input runs on the tick after its arrival, so it too has run by the time of
// the snapshot that its report travels with.
//
// Only every other tick has a snapshot to decide a close call. One between
// them is taken to go as its neighbour did.
func (c *inputClock) noteSnapshot(now time.Duration, n int32) {
	c.snapshot = n
	c.unconfirmed = slices.DeleteFunc(c.unconfirmed, func(input sentInput) bool {
		if input.tick > n {
			return false
		}
		if input.closeCall {
			// If it is tick n's, it was reported before that tick had run.
			c.closeCallsLate = c.closeCallsLate && input.tick != n
			c.recordArrival(input, c.closeCallsLate)
		}
		c.recorder.Observe(metric.InputLatency, now, metric.Ms(now-input.sentAt))
		return true
	})
}
