package result

import (
	"cmp"
	"slices"
)

// A Bend is the load at which a figure left its level and stayed above it.
type Bend struct {
	Figure string `json:"figure"`
	// Bots and At are those of the first point above the level.
	Bots float64 `json:"bots"`
	At   Seconds `json:"at"`
	// Level is the figure under light load, and Peak at the heaviest.
	Level float64 `json:"level"`
	Peak  float64 `json:"peak"`
}

const (
	// minRampPoints is the shortest rise in load that is searched for bends.
	minRampPoints = 8
	// bendFactor times the level, plus the figure's noise, counts as bent.
	bendFactor = 1.5
	// minBentPoints tells a bend from a spike at the end of the ramp.
	minBentPoints = 3
)

// bends finds where each symptom began to rise while the load did.
func (r *Result) bends() []Bend {
	ramp := r.ramp()
	if len(ramp) < minRampPoints {
		return nil
	}
	var bends []Bend
	for _, s := range r.symptoms() {
		if bend, ok := bendOf(s, r.noiseOf(s), ramp); ok {
			bends = append(bends, bend)
		}
	}
	slices.SortStableFunc(bends, func(a, b Bend) int { return cmp.Compare(a.At, b.At) })
	return bends
}

// ramp returns the points up to the heaviest load, if it at least doubles on
// the way from their first quarter.
func (r *Result) ramp() []Point {
	first := slices.IndexFunc(r.Timeline, func(p Point) bool { return p.Bots > 0 })
	if first < 0 {
		return nil
	}
	most := slices.MaxFunc(r.Timeline, func(a, b Point) int { return cmp.Compare(a.Bots, b.Bots) }).Bots
	top := slices.IndexFunc(r.Timeline, func(p Point) bool { return p.Bots >= 0.99*most })
	if top-first+1 < minRampPoints || r.Timeline[first+(top-first)/4].Bots > most/2 {
		return nil
	}
	// The points just after the top confirm a bend that comes late.
	return r.Timeline[first:min(top+minBentPoints, len(r.Timeline))]
}

// bendOf finds the first of minBentPoints points in a row that are bent, after
// which at least four in five are.
func bendOf(s Figure, noise float64, ramp []Point) (Bend, bool) {
	var points []Point
	var values []float64
	for _, point := range ramp {
		// A counter is left out of a point in which it stayed at 0.
		if value, ok := point.Metrics[s.Metric].Stat(s.Stat); ok || s.Stat == Count || s.Stat == Rate || s.Stat == Ratio {
			points, values = append(points, point), append(values, value)
		}
	}
	if len(values) < minRampPoints {
		return Bend{}, false
	}
	level := median(values[:len(values)/4])
	bent := func(values []float64) (n int) {
		for _, value := range values {
			if value > bendFactor*level+noise {
				n++
			}
		}
		return n
	}
	for i := 0; i+minBentPoints <= len(values); i++ {
		if rest := values[i:]; bent(rest[:minBentPoints]) == minBentPoints && 5*bent(rest) >= 4*len(rest) {
			peak := median(values[len(values)-minBentPoints:])
			return Bend{s.String(), points[i].Bots, points[i].At, level, peak}, true
		}
	}
	return Bend{}, false
}
