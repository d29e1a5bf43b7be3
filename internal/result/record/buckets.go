package record

import (
	"math"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/aggregate"
)

// A Bucket counts samples of which only an upper bound is known.
type Bucket struct {
	Bound float64
	Count int64
}

// ObserveBuckets adds another program's histogram to a distribution. Its
// samples count as their bounds, but for the mean, which comes from their sum.
func (r *Recorder) ObserveBuckets(id metric.ID, at time.Duration, buckets []Bucket, sum float64) {
	c := r.collector
	route := &c.routes[id]
	if !route.distribution || !c.seek(at, route.wholeRun) {
		return
	}
	if !route.whole {
		sum *= aggregate.StepsPerUnit
	}
	var left int64
	if sum > 0 {
		left = int64(math.Round(min(sum, 1<<62)))
	}
	for _, b := range buckets {
		if b.Count <= 0 {
			continue
		}
		steps, clamped := aggregate.ToSteps(b.Bound, route.whole)
		add := func(h *aggregate.Histogram) { h.RecordMany(steps, clamped, b.Count, left) }
		add(r.accumulator(c.cursor.segment).histogram(route.slot, route.precision))
		add(c.cursor.point.histogram(route.slot, route.timeline))
		r.track(id, at, "", b.Count, func(m *result.Metric) { add(&m.Samples) })
		left = 0
	}
}
