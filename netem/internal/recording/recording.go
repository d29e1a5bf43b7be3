// Package recording reads what users have recorded of real networks: saved
// ping output, tables of round trips and Mahimahi traces.
package recording

import (
	"errors"
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/textfile"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

const (
	maxFileBytes = 64 << 20
	// maxProbes bounds memory where a short line can stand for many lost probes.
	maxProbes = 5_000_000
	// maxRTT is far beyond any real reply, and keeps sums from overflowing.
	maxRTT = 20 * time.Minute
	// maxLength is the longest recording, for the same reason.
	maxLength = 365 * 24 * time.Hour
)

var errTooManyProbes = fmt.Errorf("over the limit of %d probes: cut the file to the part that matters", maxProbes)

// Options is what the user said about a file. Zero values are worked out from it.
type Options struct {
	Interval, Unit time.Duration
	Column         string
}

// A Recording is a file as links replay it. It has round trips or capacity.
type Recording struct {
	Files []string

	RoundTrips *RoundTrips
	Figures    Figures
	// Jitter stands in for the probes that a file with only a summary lacks.
	Jitter time.Duration

	// Capacity has the uplink's trace and the downlink's. One may be nil.
	Capacity [2]*Capacity

	// Length is how long the recording lasts, and 0 for a summary.
	Length time.Duration
	// Notes says how the file was read, and Warnings what may mislead.
	Notes, Warnings []string
}

// Figures sums up a file of round trips. Its times are of first replies only.
type Figures struct {
	Sent, Replies, Duplicates int
	Min, Mean, Max            time.Duration
}

// Load reads a recording of any kind.
func Load(path string, options Options) (*Recording, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	r := &Recording{Files: []string{path}}
	if err := r.parse(text, options); err != nil {
		return nil, inFile(path, err)
	}
	if r.RoundTrips == nil {
		if err := r.pairTraces(); err != nil {
			return nil, err
		}
	}
	for _, remarks := range [][]string{r.Notes, r.Warnings} {
		for i, remark := range remarks {
			remarks[i] = units.Printable(path + ": " + remark)
		}
	}
	return r, nil
}

func readText(path string) (string, error) {
	data, err := textfile.Options{Legacy: true}.Read(path, maxFileBytes)
	return string(data), err
}

func (r *Recording) parse(text string, options Options) error {
	if isTrace(r.Files[0], text, options) {
		return r.parseTrace(text, options)
	}
	log, err := scanPing(text)
	switch {
	case err != nil:
		return err
	case !log.recognised:
		return r.parseTable(text, options)
	case !log.certain() && r.parseTable(text, options) == nil:
		return nil
	}
	return r.fromPing(log, options)
}

func (r *Recording) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Recording) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// A lineError is a fault in one line of a file.
type lineError struct {
	line int
	error
}

func atLine(line int, format string, args ...any) error {
	return lineError{line, fmt.Errorf(format, args...)}
}

func inFile(path string, err error) error {
	if at, ok := errors.AsType[lineError](err); ok {
		return fmt.Errorf("%s:%d: %w", units.Printable(path), at.line, at.error)
	}
	return fmt.Errorf("%s: %w", units.Printable(path), err)
}

// Round writes a duration with about three digits.
func Round(d time.Duration) string {
	precision := time.Nanosecond
	for precision*1000 <= d && precision < time.Second {
		precision *= 10
	}
	return units.FormatDuration(d.Round(precision))
}

// count writes "1 probe" or "2 probes".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
