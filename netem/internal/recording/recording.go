// Package recording reads what users have recorded of real networks: saved
// ping output, tables of round trips and Mahimahi traces.
package recording

import (
	"errors"
	"time"

	"github.com/loadbot-project/loadbot/internal/units"
)

// Options is what the user said about a file. Zero values are worked out from it.
type Options struct {
	Interval, Unit time.Duration
	Column         string
}

// A Recording is a file as links replay it.
type Recording struct {
	Files           []string
	RoundTrips      *RoundTrips
	Capacity        [2]*Capacity
	Jitter          time.Duration
	Notes, Warnings []string
}

// Length is how long the recording is.
func (r *Recording) Length() time.Duration { return 0 }

// Load reads a recording.
func Load(string, Options) (*Recording, error) {
	return nil, errors.New("recordings cannot be read yet")
}

// ParseUnit reads a unit of time.
func ParseUnit(text string) (time.Duration, error) { return units.ParseDuration("1"+text, 0) }

// Round writes a duration for people.
func Round(d time.Duration) string { return units.FormatDuration(d.Round(time.Millisecond)) }
