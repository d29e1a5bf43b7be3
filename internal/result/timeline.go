package result

import "time"

// maxPoints bounds the timeline. Its step doubles from a second until the run
// fits, so neither memory nor the result grows with the run's length.
const maxPoints = 180

// A Point is one stretch of the timeline, warm-up included. It holds only the
// metrics that had samples, and a distribution may lack percentiles.
type Point struct {
	// At is when the stretch ends. It begins where the one before ends.
	At Seconds `json:"at"`
	// Bots is the mean number connected.
	Bots float64 `json:"bots"`
	Figures
}

// AtPoint returns a figure, whose selectors it ignores, in the i'th point of
// the timeline. It returns false if the point has no samples for it.
func (r *Result) AtPoint(i int, f Figure) (float64, bool) {
	point, overall := r.Timeline[i], r.Metrics[f.Metric]
	m := point.Metrics[f.Metric]
	if m == nil && overall != nil {
		// A point leaves out what stayed at 0.
		m = &Metric{Definition: overall.Definition}
		m.derive(point.Figures, r.Figures)
	}
	return m.Stat(f.Stat)
}

// A timeline holds a collector's points, made when first written.
type timeline struct {
	step   time.Duration
	points []*sheet
}

func stepFor(length time.Duration) time.Duration {
	step := time.Second
	for (length-1)/step >= maxPoints {
		step *= 2
	}
	return step
}

// pointAt returns the point that holds at, and when it begins.
func (t *timeline) pointAt(at time.Duration, l *Layout) (*sheet, time.Duration) {
	for at/t.step >= maxPoints {
		t.coarsen()
	}
	i := int(at / t.step)
	for len(t.points) <= i {
		t.points = append(t.points, l.newSheet())
	}
	return t.points[i], time.Duration(i) * t.step
}

// coarsen doubles the step.
func (t *timeline) coarsen() {
	var halved []*sheet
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
func (l *Layout) gatherTimeline(collectors []*Collector, elapsed time.Duration) []Point {
	step := stepFor(max(l.spec.Duration, elapsed))
	for _, c := range collectors {
		step = max(step, c.timeline.step)
	}
	points := make([]Point, (elapsed+step-1)/step)
	for i := range points {
		points[i] = Point{At: Seconds(min(time.Duration(i+1)*step, elapsed)), Figures: Figures{Metrics: Metrics{}}}
	}
	for _, c := range collectors {
		for c.timeline.step < step {
			c.timeline.coarsen()
		}
		for i, point := range c.timeline.points[:min(len(points), len(c.timeline.points))] {
			points[i].BotMicroseconds += point.botMicros
			l.pour(&points[i].Figures, point, everything)
		}
	}
	return points
}
