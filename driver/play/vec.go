package play

import "math"

// Add returns v + w.
func (v Vec) Add(w Vec) Vec { return Vec{v.X + w.X, v.Y + w.Y, v.Z + w.Z} }

// Sub returns v − w, which points from w to v.
func (v Vec) Sub(w Vec) Vec { return Vec{v.X - w.X, v.Y - w.Y, v.Z - w.Z} }

// Scale returns v × factor.
func (v Vec) Scale(factor float64) Vec { return Vec{v.X * factor, v.Y * factor, v.Z * factor} }

// Length returns the length of v.
func (v Vec) Length() float64 { return math.Sqrt(v.X*v.X + v.Y*v.Y + v.Z*v.Z) }

// Unit returns v with a length of 1, or the zero Vec if it has no direction.
func (v Vec) Unit() Vec {
	length := v.Length()
	if length == 0 {
		return Vec{}
	}
	return Vec{v.X / length, v.Y / length, v.Z / length}
}
