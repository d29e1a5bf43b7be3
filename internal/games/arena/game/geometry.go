package game

// Metre is the number of units of length in a metre.
const Metre = 1024

// A Vec is a position in units of 1/1024 m, or a velocity in those a second. Z
// points up. Positions wrap around, so only their differences are compared.
type Vec struct{ X, Y, Z int32 }

// Add returns v + o.
func (v Vec) Add(o Vec) Vec { return Vec{v.X + o.X, v.Y + o.Y, v.Z + o.Z} }

// Sub returns v - o.
func (v Vec) Sub(o Vec) Vec { return Vec{v.X - o.X, v.Y - o.Y, v.Z - o.Z} }

// Scale returns v × num / den, rounded towards zero.
func (v Vec) Scale(num, den int64) Vec {
	return Vec{int32(int64(v.X) * num / den), int32(int64(v.Y) * num / den), int32(int64(v.Z) * num / den)}
}

// within reports whether v is shorter than radius.
func (v Vec) within(radius int32) bool {
	r := int64(radius)
	return abs(int64(v.X)) < r && abs(int64(v.Y)) < r && abs(int64(v.Z)) < r && v.square() < r*r
}

func (v Vec) square() int64 {
	return int64(v.X)*int64(v.X) + int64(v.Y)*int64(v.Y) + int64(v.Z)*int64(v.Z)
}

// length is only for vectors of under a few kilometres, whose square fits.
func (v Vec) length() int32 {
	square := v.square()
	// Newton's method must start above the root, and this is within an eighth of it on level ground.
	x, y := int64(abs(v.X)), int64(abs(v.Y))
	root := max(x, y) + (min(x, y)+1)/2 + int64(abs(v.Z))
	for root*root > square {
		root = (root + square/root) / 2
	}
	return int32(root)
}

func abs[T int32 | int64](x T) T { return max(x, -x) }

// A box is aligned with the axes.
type box struct{ min, max Vec }

func (b box) at(position Vec) box { return box{b.min.Add(position), b.max.Add(position)} }

// grownBy returns the positions at which a body of the given shape overlaps b.
func (b box) grownBy(shape box) box { return box{b.min.Sub(shape.max), b.max.Sub(shape.min)} }

func (b box) contains(p Vec) bool { return b.spansX(p) && b.spansY(p) && b.spansZ(p) }
func (b box) spansX(p Vec) bool   { return p.X-b.min.X > 0 && b.max.X-p.X > 0 }
func (b box) spansY(p Vec) bool   { return p.Y-b.min.Y > 0 && b.max.Y-p.Y > 0 }
func (b box) spansZ(p Vec) bool   { return p.Z-b.min.Z > 0 && b.max.Z-p.Z > 0 }

// overlaps looks from above, and without a branch, since its answer is a toss-up.
func (b *box) overlaps(o *box) bool {
	return (o.max.X-b.min.X)|(b.max.X-o.min.X)|(o.max.Y-b.min.Y)|(b.max.Y-o.min.Y) >= 0
}

// including returns the least box that holds b and p.
func (b box) including(p Vec) box {
	below, above := p.Sub(b.min), p.Sub(b.max)
	return box{
		b.min.Add(Vec{min(below.X, 0), min(below.Y, 0), min(below.Z, 0)}),
		b.max.Add(Vec{max(above.X, 0), max(above.Y, 0), max(above.Z, 0)}),
	}
}
