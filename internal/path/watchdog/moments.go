package watchdog

import (
	"math"
	"time"
)

// moments sums up some lengths of time.
type moments struct{ n, sum, squares float64 }

func (m *moments) add(d time.Duration) {
	x := float64(d)
	// The conversion keeps the product from being fused with the sum, which only some processors do.
	m.n, m.sum, m.squares = m.n+1, m.sum+x, m.squares+float64(x*x)
}

func (m *moments) mean() time.Duration { return time.Duration(m.sum / max(m.n, 1)) }

// limit is a length that one more of the kind will hardly reach, even if they come at random.
func (m *moments) limit() time.Duration { return 3*m.mean() + 8*m.deviation() }

func (m *moments) deviation() time.Duration {
	mean := float64(m.mean())
	return time.Duration(math.Sqrt(max(m.squares/max(m.n, 1)-float64(mean*mean), 0)))
}
