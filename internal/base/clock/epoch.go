package clock

import "time"

// An Epoch is a moment on the real clock. Measure from one wherever a
// millisecond matters: on Windows, time.Since moves in steps of up to 15.6 ms.
type Epoch struct {
	// Wall is the time of day.
	Wall  time.Time
	count int64 //nolint:unused // it is the performance counter, on Windows
}

// countsToDuration divides first, as a 10 MHz count times a second would
// overflow after a quarter of an hour.
func countsToDuration(counts, perSecond int64) time.Duration {
	return time.Duration(counts/perSecond)*time.Second + time.Duration(counts%perSecond)*time.Second/time.Duration(perSecond)
}
