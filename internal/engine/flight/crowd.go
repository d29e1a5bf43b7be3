package flight

import (
	"math"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
)

// othersMax are kept of each frame.
const othersMax = 11

// A crowd chooses among the others as they come, by how far off those of the last frame were.
type crowd struct {
	centre play.Vec
	frame  time.Duration
	// near counts those of the frame that were within reach, and farthest is of them.
	near            int
	reach, farthest float64
}

func (c *crowd) admits(seen play.Sighting) bool {
	if seen.At != c.frame {
		if c.near > othersMax {
			c.reach = c.farthest * max(math.Sqrt(othersMax/float64(c.near)), 0.5)
		} else if c.near < othersMax {
			c.reach = min(c.reach*1.05+0.1, math.MaxFloat32)
		}
		c.frame, c.near, c.farthest = seen.At, 0, 0
	}
	distance := seen.Position.Sub(c.centre).Length()
	if distance > c.reach {
		return false
	}
	c.near, c.farthest = c.near+1, max(c.farthest, distance)
	return c.near <= othersMax
}
