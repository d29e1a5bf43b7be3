package recording

import (
	"slices"
	"time"
)

// RoundTrips is a path's round trip over time. It repeats after Length.
type RoundTrips struct {
	Length time.Duration
	// OneWayLoss is the share of packets to lose in each direction, outside outages.
	OneWayLoss float64
	// rtts[i] holds from starts[i] until the next start. starts[0] is 0.
	starts, rtts []time.Duration
}

// outage stands in the place of a round trip.
const outage = -1

// At returns the round trip at a time, or false during an outage.
func (r *RoundTrips) At(t time.Duration) (time.Duration, bool) {
	next, _ := slices.BinarySearch(r.starts, t%r.Length+1)
	rtt := r.rtts[next-1]
	return max(rtt, 0), rtt != outage
}

func (r *RoundTrips) add(start, rtt time.Duration) {
	if len(r.rtts) == 0 || r.rtts[len(r.rtts)-1] != rtt {
		r.starts, r.rtts = append(r.starts, start), append(r.rtts, rtt)
	}
}

// OpportunityBytes is how much one line of a Mahimahi trace can deliver.
const OpportunityBytes = 1500

// Capacity is the times at which a link can deliver. It repeats after Length.
type Capacity struct {
	// millis is in order, and its last is above 0.
	millis []uint32
}

// Length is the time of the last opportunity.
func (c *Capacity) Length() time.Duration {
	return time.Duration(c.millis[len(c.millis)-1]) * time.Millisecond
}

// Before returns how many bytes the link could have delivered before a time.
func (c *Capacity) Before(t time.Duration) int64 {
	if t <= 0 {
		return 0
	}
	// A lap ends with its last opportunity, so it includes its own end.
	laps := (t - 1) / c.Length()
	within := (t - laps*c.Length() + time.Millisecond - 1) / time.Millisecond
	passed, _ := slices.BinarySearch(c.millis, uint32(within))
	return (int64(laps)*int64(len(c.millis)) + int64(passed)) * OpportunityBytes
}

// Delivers returns when the link has delivered so many bytes, which must be above 0.
func (c *Capacity) Delivers(bytes int64) time.Duration {
	opportunity, perLap := (bytes-1)/OpportunityBytes, int64(len(c.millis))
	return time.Duration(opportunity/perLap)*c.Length() + time.Duration(c.millis[opportunity%perLap])*time.Millisecond
}

// Opportunities is the number of lines in the trace.
func (c *Capacity) Opportunities() int { return len(c.millis) }

// MeanBitRate is the capacity over the whole trace, in bits a second.
func (c *Capacity) MeanBitRate() float64 {
	return float64(len(c.millis)) * OpportunityBytes * 8 / c.Length().Seconds()
}
