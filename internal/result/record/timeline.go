package record

import (
	"time"

	"github.com/loadbot-project/loadbot/internal/result"
)

// maxPoints bounds the timeline. Its step doubles from a second until the run
// fits, so neither memory nor the result grows with the run's length.
const maxPoints = 180

// A timeline holds a collector's points, made when first written.
type timeline struct {
	step   time.Duration
	points []*accumulator
}

func stepFor(length time.Duration) time.Duration {
	step := time.Second
	for (length-1)/step >= maxPoints {
		step *= 2
	}
	return step
}

// pointAt returns the point that holds at, and when it begins.
func (t *timeline) pointAt(at time.Duration, l *Layout) (*accumulator, time.Duration) {
	for at/t.step >= maxPoints {
		t.coarsen()
	}
	i := int(at / t.step)
	for len(t.points) <= i {
		t.points = append(t.points, l.newAccumulator())
	}
	return t.points[i], time.Duration(i) * t.step
}

// coarsen doubles the step.
func (t *timeline) coarsen() {
	var halved []*accumulator
	for i, point := range t.points {
		if i%2 == 0 {
			halved = append(halved, point)
		} else {
			halved[i/2].absorb(point)
		}
	}
	t.step, t.points = t.step*2, halved
}

// gatherTimeline sums the collectors' timelines up to elapsed.
func (l *Layout) gatherTimeline(collectors []*Collector, elapsed time.Duration) []result.Point {
	step := stepFor(max(l.spec.Duration, elapsed))
	for _, c := range collectors {
		step = max(step, c.timeline.step)
	}
	points := make([]result.Point, (elapsed+step-1)/step)
	for i := range points {
		points[i] = result.Point{At: result.Seconds(min(time.Duration(i+1)*step, elapsed)), Figures: result.Figures{Metrics: result.Metrics{}}}
	}
	for _, c := range collectors {
		for c.timeline.step < step {
			c.timeline.coarsen()
		}
		for i, point := range c.timeline.points[:min(len(points), len(c.timeline.points))] {
			points[i].BotMicroseconds += point.botMicros
			points[i].BotsAtStart += point.botsAtStart
			l.addTo(&points[i].Figures, point, everything)
		}
	}
	return points
}
