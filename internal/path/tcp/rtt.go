package tcp

import "time"

const (
	timeoutInitial = time.Second
	// timeoutMin is what Linux adds to the round trip at least, where RFC 6298 has a floor of a second.
	timeoutMin = 200 * time.Millisecond
	timeoutMax = 2 * time.Minute
	// rttMin keeps the rates of a link without delay finite.
	rttMin = 10 * time.Microsecond
)

// An rttEstimate follows the round trip as RFC 6298 says. It is all 0 until the first sample.
type rttEstimate struct {
	smoothed, variation, least time.Duration
}

func (e *rttEstimate) add(sample time.Duration) {
	sample = max(sample, rttMin)
	if e.smoothed == 0 {
		*e = rttEstimate{sample, sample / 2, sample}
		return
	}
	e.variation += ((e.smoothed - sample).Abs() - e.variation) / 4
	e.smoothed += (sample - e.smoothed) / 8
	e.least = min(e.least, sample)
}

// timeout doubles with each of those that have gone before it.
func (e *rttEstimate) timeout(timeouts int) time.Duration {
	base := timeoutInitial
	if e.smoothed > 0 {
		base = e.smoothed + max(4*e.variation, timeoutMin)
	}
	return min(min(base, timeoutMax)<<timeouts, timeoutMax)
}
