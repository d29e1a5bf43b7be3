package game

// A Ray is the path of a shot, or a line of sight.
type Ray struct {
	Origin Vec
	// direction has length unit.
	direction Vec
	length    int32
}

// rayBetween is only for points within a few kilometres of each other.
func rayBetween(from, to Vec) Ray {
	span := to.Sub(from)
	length := max(span.length(), 1)
	return Ray{Origin: from, direction: span.Scale(unit, int64(length)), length: length}
}

func (r *Ray) point(distance int32) Vec {
	return r.Origin.Add(r.direction.Scale(int64(distance), unit))
}

// margin covers the rounding of enters, in the quick tests that come before it.
const margin = 4

// bounds returns a box around the whole ray.
func (r *Ray) bounds() box {
	b := box{r.Origin, r.Origin}.including(r.point(r.length))
	return box{b.min.Sub(Vec{margin, margin, margin}), b.max.Add(Vec{margin, margin, margin})}
}

// passesBy is a quick test, seen from above, for a ray that surely misses b.
func (r *Ray) passesBy(b *box) bool {
	near, size := b.min.Sub(r.Origin), b.max.Sub(b.min)
	halfX, halfY := int64(size.X)/2+margin, int64(size.Y)/2+margin
	x, y := int64(near.X)+int64(size.X)/2, int64(near.Y)+int64(size.Y)/2
	dx, dy := int64(r.direction.X), int64(r.direction.Y)
	aside := abs(dx*y-dy*x) - (halfX*abs(dy) + halfY*abs(dx))
	along, depth := dx*x+dy*y, halfX*abs(dx)+halfY*abs(dy)
	return max(aside, -along-depth) > 0
}

// enters returns how far the ray goes before it is inside b.
func (r *Ray) enters(b box) (distance int32, ok bool) {
	if r.passesBy(&b) {
		return 0, false
	}
	low, high := b.min.Sub(r.Origin), b.max.Sub(r.Origin)
	span := interval{0, int64(r.length)}
	span = span.between(low.X, high.X, r.direction.X)
	span = span.between(low.Y, high.Y, r.direction.Y)
	span = span.between(low.Z, high.Z, r.direction.Z)
	return int32(span.from), span.from <= span.to
}

// An interval is a stretch of a ray. It is empty when from > to.
type interval struct{ from, to int64 }

// between narrows the interval to where one coordinate lies from low to high.
func (i interval) between(low, high, slope int32) interval {
	if slope == 0 {
		if low > 0 || high < 0 {
			return interval{1, 0}
		}
		return i
	}
	a, b := int64(low)*unit/int64(slope), int64(high)*unit/int64(slope)
	return interval{max(i.from, min(a, b)), min(i.to, max(a, b))}
}
