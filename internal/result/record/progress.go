package record

import (
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result/aggregate"
)

// Progress is how far a run has come. Its totals count from the start, warm-up
// included, so the difference of two tells what happened between them.
type Progress struct {
	Elapsed time.Duration
	// Duration is 0 for a run of unknown length.
	Duration time.Duration

	Connected, Failed, Dropped int64
	BotSeconds                 float64
	// Predicts says that the run measures corrections.
	Predicts    bool
	Corrections int64

	QueueDelay, RTT, TickTime Total
}

// A Total sums samples, in milliseconds.
type Total struct {
	Count int64
	Sum   float64
}

// MeanSince returns the mean of the samples added after before, if there are any.
func (t Total) MeanSince(before Total) (float64, bool) {
	if t.Count <= before.Count {
		return 0, false
	}
	return (t.Sum - before.Sum) / float64(t.Count-before.Count), true
}

func (t Total) plus(other Total) Total { return Total{t.Count + other.Count, t.Sum + other.Sum} }

// Publish makes the collector's totals known to Layout.Progress and Doomed. Its worker
// should call it a few times a second.
func (c *Collector) Publish(now time.Duration) {
	p, l := c.totals(), c.layout
	p.Connected, p.BotSeconds = c.connected, float64(c.connected*now.Microseconds()-c.offsetMicros)/1e6
	// While the tracks are being read, the slices wait for the next time, so that the bots need not.
	if l.tracksMu.TryLock() {
		handOver(c.slices)
		l.tracksMu.Unlock()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.published[c.index] = p
}

// totals sums the samples from the start.
func (c *Collector) totals() Progress {
	p := c.drained
	for _, point := range c.timeline.points {
		if point == nil {
			continue
		}
		p.Failed += c.count(point, metric.BotsFailed)
		p.Dropped += c.count(point, metric.BotsDropped)
		p.Corrections += c.count(point, metric.Corrections)
		p.QueueDelay = p.QueueDelay.plus(c.total(point, metric.InputQueueDelay))
		p.RTT = p.RTT.plus(c.total(point, metric.RTT))
		p.TickTime = p.TickTime.plus(c.total(point, metric.TickTime))
	}
	return p
}

func (c *Collector) count(point *accumulator, id metric.ID) int64 {
	if route := &c.routes[id]; route.counter {
		return point.counts[route.slot]
	}
	return 0
}

func (c *Collector) total(point *accumulator, id metric.ID) Total {
	route := &c.routes[id]
	if !route.distribution || point.histograms[route.slot] == nil {
		return Total{}
	}
	h := point.histograms[route.slot]
	return Total{h.Count, float64(h.Sum) / aggregate.StepsPerUnit}
}

// Progress sums what the collectors last published.
func (l *Layout) Progress(elapsed time.Duration) Progress {
	sum := Progress{Elapsed: elapsed, Duration: l.spec.Duration, Predicts: l.routes[metric.Corrections].counter}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range l.published {
		sum.Connected += p.Connected
		sum.Failed += p.Failed
		sum.Dropped += p.Dropped
		sum.BotSeconds += p.BotSeconds
		sum.Corrections += p.Corrections
		sum.QueueDelay = sum.QueueDelay.plus(p.QueueDelay)
		sum.RTT = sum.RTT.plus(p.RTT)
		sum.TickTime = sum.TickTime.plus(p.TickTime)
	}
	return sum
}
