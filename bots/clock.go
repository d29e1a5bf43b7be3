package bots

import "time"

// clockSmoothing is how many snapshots the estimate averages over: enough to
// hide jitter, and few enough to follow a changed route within seconds.
const clockSmoothing = 16

// A ServerClock estimates the server's time from the snapshots that arrive.
// The server's time is its tick number times the length of a tick. The zero
// value is ready to use.
type ServerClock struct {
	offset, roundTrip average
}

type average struct {
	value   time.Duration
	samples time.Duration
}

func (a *average) add(sample time.Duration) {
	a.samples = min(a.samples+1, clockSmoothing)
	a.value += (sample - a.value) / a.samples
}

// Snapshot notes that a snapshot of the given server time arrived at now.
func (c *ServerClock) Snapshot(now, serverTime time.Duration) { c.offset.add(serverTime - now) }

// Echo notes a measured round trip.
func (c *ServerClock) Echo(roundTrip time.Duration) { c.roundTrip.add(roundTrip) }

// Reroute forgets the round trips so far, so that the next one stands alone.
func (c *ServerClock) Reroute() { c.roundTrip.samples = 0 }

// RoundTrip is the smoothed round trip.
func (c *ServerClock) RoundTrip() time.Duration { return c.roundTrip.value }

// Arriving is the server time of a snapshot that would arrive at now.
func (c *ServerClock) Arriving(now time.Duration) time.Duration { return now + c.offset.value }

// Now is the server's time at now, taking both directions to be equally slow.
func (c *ServerClock) Now(now time.Duration) time.Duration {
	return c.Arriving(now) + c.roundTrip.value/2
}
