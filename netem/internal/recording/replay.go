package recording

import (
	"fmt"
	"slices"
	"time"
)

// RoundTrips is a path's round trip over time. It repeats after Length.
type RoundTrips struct {
	Length time.Duration
	// Loss is the share of packets to lose up and down, outside outages.
	Loss [2]float64
	// Spread, unless nil, stands in for the probes that a file with only a summary lacks.
	Spread *Spread
	// rtts[i] holds from starts[i] until the next start. starts[0] is 0.
	// skews is nil if each way takes half.
	starts, rtts, skews []time.Duration
}

// outage stands in the place of a round trip.
const outage = -1

// OneWay returns the delay at a time, up (0) or down (1), or false during an outage.
func (r *RoundTrips) OneWay(t time.Duration, direction int) (time.Duration, bool) {
	next, _ := slices.BinarySearch(r.starts, t%r.Length+1)
	rtt := r.rtts[next-1]
	delay := max(rtt, 0) / 2
	if r.skews != nil {
		delay += r.skews[next-1] * time.Duration(1-2*direction)
	}
	return delay, rtt != outage
}

func (r *RoundTrips) add(start time.Duration, p probe) {
	if last := len(r.rtts) - 1; last >= 0 && r.rtts[last] == p.rtt && (r.skews == nil || r.skews[last] == p.skew) {
		return
	}
	if r.starts, r.rtts = append(r.starts, start), append(r.rtts, p.rtt); r.skews != nil {
		r.skews = append(r.skews, p.skew)
	}
}

func (r *RoundTrips) describeLoss() string {
	if r.Loss[0] == r.Loss[1] {
		return fmt.Sprintf("%.3g%% loss each way", 100*r.Loss[0])
	}
	return fmt.Sprintf("%.3g%% loss up and %.3g%% down", 100*r.Loss[0], 100*r.Loss[1])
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
