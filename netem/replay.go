package netem

import (
	"slices"
	"time"
)

// A Replay is a recording that links play in a loop, on top of their conditions.
type Replay struct {
	RoundTrips *RoundTrips
	// Capacity has the uplink's trace and the downlink's. An empty one is no limit.
	Capacity [2]Capacity
	// Length is the same for both traces of a pair, to keep them in step.
	Length time.Duration
	// Offset, unless nil, is where every client starts. Otherwise each draws its own.
	Offset *time.Duration
}

// RoundTrips is a path's round trip over time. It repeats after Length.
type RoundTrips struct {
	Length time.Duration
	// Loss is the share of packets to lose up and down, outside outages.
	Loss [2]float64
	// Spreads, unless nil, stand in for the probes up and down that a file with only a summary lacks.
	Spreads [2]*Spread
	// RTTs[i] holds from Starts[i] until the next start, and is negative in an outage.
	// Starts[0] is 0. Skews has how much more than half the way up takes, or is nil.
	Starts, RTTs, Skews []time.Duration
}

// oneWay returns the delay at a time, or false during an outage.
func (r *RoundTrips) oneWay(t time.Duration, d direction) (time.Duration, bool) {
	next, _ := slices.BinarySearch(r.Starts, t%r.Length+1)
	rtt := r.RTTs[next-1]
	delay := max(rtt, 0) / 2
	if r.Skews != nil {
		delay += r.Skews[next-1] * (1 - 2*time.Duration(d))
	}
	return delay, rtt >= 0
}

// A Spread is a distribution of delays one way.
type Spread struct {
	// Below[i] is the share of packets whose delay is Delays[i] or less.
	Below  []float64
	Delays []time.Duration
}

// quantile returns the delay that the share u of packets stay within.
func (s *Spread) quantile(u float64) time.Duration {
	at, _ := slices.BinarySearch(s.Below, u)
	return s.Delays[min(at, len(s.Delays)-1)]
}

// opportunityBytes is how much one line of a Mahimahi trace can deliver.
const opportunityBytes = 1500

// Capacity lists in order the milliseconds at which a link can deliver 1,500 B.
// It repeats after the last, which is above 0.
type Capacity []uint32

// Length is the time of the last opportunity, or 0 if there is none.
func (c Capacity) Length() time.Duration {
	if len(c) == 0 {
		return 0
	}
	return time.Duration(c[len(c)-1]) * time.Millisecond
}

// MeanBitRate is the capacity over the whole trace, in bits a second.
func (c Capacity) MeanBitRate() float64 {
	return float64(len(c)) * opportunityBytes * 8 / c.Length().Seconds()
}

// before returns how many bytes the link could have delivered before a time.
func (c Capacity) before(t time.Duration) int64 {
	if t <= 0 {
		return 0
	}
	// A lap ends with its last opportunity, so it includes its own end.
	laps := (t - 1) / c.Length()
	within := (t - laps*c.Length() + time.Millisecond - 1) / time.Millisecond
	passed, _ := slices.BinarySearch(c, uint32(within))
	return (int64(laps)*int64(len(c)) + int64(passed)) * opportunityBytes
}

// delivers returns when the link has delivered so many bytes, which must be above 0.
func (c Capacity) delivers(bytes int64) time.Duration {
	opportunity, perLap := (bytes-1)/opportunityBytes, int64(len(c))
	return time.Duration(opportunity/perLap)*c.Length() + time.Duration(c[opportunity%perLap])*time.Millisecond
}
