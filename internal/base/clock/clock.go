// Package clock names the two clocks that a run can go by, and reads the real one.
package clock

// A Kind is one of the clocks.
type Kind string

// The clocks.
const (
	Real    Kind = "real"
	Virtual Kind = "virtual"
)
