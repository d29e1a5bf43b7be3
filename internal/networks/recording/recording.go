// Package recording reads the files that describe a network: what tools such as
// ping and mtr print, tables of round trips, Mahimahi traces and the settings of
// test rigs. Each format recognises its own input, and what none does is refused.
package recording

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/textfile"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/networks/tc"
	"github.com/loadbot-project/loadbot/netem"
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
	Format   string        `key:"format" form:"format" example:"table" help:"the recording's format. Give it if loadbot cannot tell the format, or if the file has the output of several tools"`
	Host     string        `key:"host" example:"game.example.com" help:"which of a file's hosts, hops, devices or profiles to use, by its name, its address or a hop's number. Hosts are never blended"`
	Interval time.Duration `key:"interval" form:"length" example:"200ms" help:"the time between probes, if the recording has no timestamps. The default is 1 s"`
	Column   string        `key:"column" example:"ping" help:"the name or number of a table's column of round trips"`
	Unit     time.Duration `key:"unit" form:"unit" example:"ms" help:"the unit of a table's round trips: s, ms, us or ns"`
}

// A Recording is a file as links replay it. It has round trips, capacity or settings.
type Recording struct {
	Files  []string
	Format string

	// Replay's Length is 0 for a summary.
	netem.Replay
	Figures Figures
	// Settings is nil unless the file is a test rig's, which has nothing to replay.
	Settings *config.Value

	// Notes says how the file was read, and Warnings what may mislead.
	Notes, Warnings []string
	// timed is true if the probes have timestamps.
	timed bool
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
	if r.Capacity[0] != nil {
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
	file, err := textfile.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	// This takes nothing from a pipe, and leaves any error to the reading proper.
	start := make([]byte, 16)
	n, _ := file.ReadAt(start, 0)
	var content io.Reader = file
	if isCapture(start[:n]) {
		err = errCapture
	} else if bytes.HasPrefix(start, []byte("\x1f\x8b")) { // irtt compresses its JSON unless it is told not to
		content, err = gzip.NewReader(file)
	}
	if err != nil {
		return "", inFile(path, err)
	}
	text, err := textfile.DecodeOutput(content, units.Printable(path), maxFileBytes)
	return string(text), err
}

func (r *Recording) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Recording) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

func atLine(line int, format string, args ...any) error {
	return &tc.LineError{Line: line, Err: fmt.Errorf(format, args...)}
}

func inFile(path string, err error) error {
	if at, ok := errors.AsType[*tc.LineError](err); ok {
		return fmt.Errorf("%s:%d: %w", units.Printable(path), at.Line, at.Err)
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
