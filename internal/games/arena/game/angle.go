package game

// An Angle is a share of a full turn, in 65,536ths. Yaw 0 faces along X and
// grows towards Y; pitch 0 is level and grows upwards.
type Angle uint16

const (
	quarterTurn = 1 << 14
	// unit is the length of a direction.
	unit = 1 << 15
)

// sine returns unit × sin(a), from the first five terms of its Taylor series.
func sine(a Angle) int64 {
	x := int64(a % (2 * quarterTurn))
	x = min(x, 2*quarterTurn-x) << 16
	square := x * x >> 30
	sum := int64(172_272)
	for _, coefficient := range [...]int64{5_026_995, 85_569_306, 693_598_668, 1_686_629_713} {
		sum = coefficient - sum*square>>30
	}
	value := (sum*x>>30 + 1<<14) >> 15
	if a >= 2*quarterTurn {
		return -value
	}
	return value
}

func cosine(a Angle) int64 { return sine(a + quarterTurn) }

// level returns a vector of the given length along the ground.
func level(yaw Angle, length int32) Vec {
	return Vec{X: int32(cosine(yaw) * int64(length) / unit), Y: int32(sine(yaw) * int64(length) / unit)}
}

// headings holds a direction for each Keys.Heading.
var headings = func() (all [256]Vec) {
	for heading := range all {
		all[heading] = level(Angle(heading)<<8, unit)
	}
	return all
}()

// direction returns a vector of length unit.
func direction(yaw, pitch Angle) Vec {
	v := level(yaw, int32(cosine(pitch)))
	v.Z = int32(sine(pitch))
	return v
}
