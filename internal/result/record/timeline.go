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
		t.coarsen(l)
	}
	i := int(at / t.step)
	return t.point(i, l), time.Duration(i) * t.step
}

func (t *timeline) point(i int, l *Layout) *accumulator {
	for len(t.points) <= i {
		t.points = append(t.points, nil)
	}
	if t.points[i] == nil {
		t.points[i] = l.newAccumulator()
	}
	return t.points[i]
}

// coarsen doubles the step.
func (t *timeline) coarsen(l *Layout) {
	fine := t.points
	t.step, t.points = t.step*2, nil
	for i, point := range fine {
		switch {
		case point == nil:
		case i%2 == 0:
			*t.point(i/2, l) = *point
		default:
			l.absorb(t.point(i/2, l), point, everything)
		}
	}
}

func (t *timeline) coarsenTo(step time.Duration, l *Layout) {
	for t.step < step {
		t.coarsen(l)
	}
}

// add takes in other, at the longer of their steps.
func (t *timeline) add(other *timeline, l *Layout) {
	t.coarsenTo(other.step, l)
	other.coarsenTo(t.step, l)
	t.points = l.addEach(t.points, other.points, everything)
}

// gather gives the points up to elapsed.
func (t *timeline) gather(l *Layout, elapsed time.Duration) []result.Point {
	t.coarsenTo(stepFor(elapsed), l)
	points := make([]result.Point, (elapsed+t.step-1)/t.step)
	for i := range points {
		point := t.point(i, l)
		points[i] = result.Point{
			At:      result.Seconds(min(time.Duration(i+1)*t.step, elapsed)),
			Figures: result.Figures{BotMicroseconds: point.botMicros, BotsAtStart: point.botsAtStart, Metrics: result.Metrics{}},
		}
		l.addTo(&points[i].Figures, point, everything)
	}
	return points
}
