package netem

import (
	"math"
	"time"
)

// LeastDelay is a time that every packet on the link takes at least, whatever events are active.
func (l *Link) LeastDelay() time.Duration {
	usual := &l.path.usual
	all := []*conditions{usual}
	for i := range l.path.events {
		all = append(all, &l.path.events[i].changes)
	}
	// Events may overlap, so each setting is taken at its worst.
	latency, size, deviation := l.duration(usual, delay), 0.0, 0.0
	for _, c := range all {
		if l.value(c, reorder) > 0 {
			return 0
		}
		if c.has(delay) {
			latency = min(latency, l.duration(c, delay))
		}
		if c == usual || c.has(shape) {
			deviation = min(deviation, Distribution(l.value(c, shape)).quantile(0))
		}
		size = max(size, l.value(c, jitter))
	}
	latency += l.duration(usual, extraDelay)
	if trips := l.path.replay.RoundTrips; trips != nil {
		latency += trips.leastOneWay(l.path.direction)
	}
	return max(0, latency+time.Duration(size*deviation))
}

func (r *RoundTrips) leastOneWay(d direction) time.Duration {
	var least time.Duration = math.MaxInt64 / 2 // if nothing ever arrives
	if spread := r.Spreads[d]; spread != nil {
		least = spread.quantile(0)
	}
	for _, start := range r.Starts {
		if delay, answered := r.oneWay(start, d); answered {
			least = min(least, delay)
		}
	}
	return least
}
