package child

import "io"

// A Terminal is a command's Stdout that gives the program a raw terminal in place
// of a pipe. Most programs hold back what they print to a pipe, and hand a
// terminal each line at once.
type Terminal struct {
	io.Writer
	// RanOut says that the system had no terminal left, so that the program got a pipe.
	RanOut bool
}
