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
