package tune

import (
	"cmp"
	"math"
	"slices"
)

// A point has two costs, of which less is better.
type point struct{ x, y float64 }

// paretoFront marks the points that no other beats on one cost without losing
// on the other. Equal points share their fate, and one with a NaN takes no part.
func paretoFront(points []point) []bool {
	var order []int
	for i, p := range points {
		if !math.IsNaN(p.x + p.y) {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(points[a].x, points[b].x), cmp.Compare(points[a].y, points[b].y))
	})
	front := make([]bool, len(points))
	last := point{y: math.Inf(1)}
	for _, i := range order {
		if points[i].y < last.y || points[i] == last {
			front[i], last = true, points[i]
		}
	}
	return front
}
