package result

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
	if m == nil && overall != nil && r.Run.Lacks(Figure{Metric: f.Metric}) == "" {
		// A point leaves out what stayed at 0.
		m = &Metric{Definition: overall.Definition}
		m.derive(&point.Figures, &r.Figures)
	}
	return m.Stat(f.Stat)
}

// longestStep is the greatest among the steps of some timelines. A run that stopped early may have a shorter one than the rest.
func longestStep(results ...*Result) (step Seconds) {
	for _, r := range results {
		if len(r.Timeline) > 0 {
			step = max(step, r.Timeline[0].At)
		}
	}
	return max(step, 1)
}

// addTimeline adds a result's points to those of a timeline whose step is a multiple of its own.
func addTimeline(points []Point, step Seconds, r *Result) []Point {
	for i, point := range r.Timeline {
		from := r.PointStart(i)
		if from >= Seconds(len(points))*step {
			points = append(points, Point{})
		}
		if from%step != 0 {
			point.BotsAtStart = 0
		}
		into := &points[min(max(int(from/step), 0), len(points)-1)] // A file may have any times.
		into.At = max(into.At, point.At)
		into.add(point.Figures)
	}
	return points
}
