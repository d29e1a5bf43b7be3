package netem

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/netem/internal/recording"
)

// readingKeys decide what is read from a recording.
var readingKeys = []string{"recording", "interval", "column", "unit"}

func inDir(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// anchorRecording makes the path of a recording independent of the scope.
func anchorRecording(entries []entry, dir string) {
	for i, e := range entries {
		if e.key.Name == "recording" && e.value != "" {
			entries[i].value = inDir(dir, e.value)
		}
	}
}

// attachRecording reads the network's recording, or shares that of its base.
// With an error, it returns the entry at fault.
func (n *Network) attachRecording(base *Network, own []entry, tick time.Duration) (blamed entry, err error) {
	file, ok := find(n.entries, "recording")
	if !ok {
		for _, e := range own {
			if e.key.Name == "offset" || slices.Contains(readingKeys, e.key.Name) {
				return e, fmt.Errorf("%s describes a recording, and there is none: add recording, or leave it out", e.key.Name)
			}
		}
		return file, nil
	}
	n.recording = base.recording
	if slices.ContainsFunc(own, func(e entry) bool { return slices.Contains(readingKeys, e.key.Name) }) {
		if blamed, err = n.readRecording(file, tick); err != nil {
			return blamed, err
		}
	}
	var offset time.Duration
	pin, pinned := find(n.entries, "offset")
	if pinned {
		if offset, err = parseTime(pin.value, tick, maxTime); err != nil {
			return pin, err
		}
		if length := n.recording.Length; length > 0 && offset >= length {
			return pin, fmt.Errorf("the recording is only %s long: choose an earlier offset", recording.Round(length))
		}
	}
	for d := range n.paths {
		p := &n.paths[d]
		p.trips, p.capacity, p.traceLength = n.recording.RoundTrips, n.recording.Capacity[d], n.recording.Length
		p.offset, p.pinned = offset, pinned
	}
	n.applyPlainLink()
	return file, nil
}

func (n *Network) readRecording(file entry, tick time.Duration) (blamed entry, err error) {
	if file.value == "" {
		return file, errors.New("the value is empty: expected the path of a file")
	}
	var options recording.Options
	for _, e := range n.entries {
		switch e.key.Name {
		case "interval":
			options.Interval, err = parseLength(e.value, tick)
		case "unit":
			options.Unit, err = recording.ParseUnit(e.value)
		case "column":
			options.Column = e.value
		}
		if err != nil {
			return e, err
		}
	}
	n.recording, err = recording.Load(file.value, options)
	return file, err
}

// applyPlainLink adds the jitter of a recording that has only a summary,
// unless the user has set their own.
func (n *Network) applyPlainLink() {
	size := float64(n.recording.Jitter)
	for d := range n.paths {
		if c := &n.paths[d].usual; size > 0 && !c.has(jitter) {
			c.set(jitter, size, size)
		}
	}
}

func (n *Network) recordingWarnings(duration time.Duration) []string {
	if n.recording == nil {
		return nil
	}
	warnings := n.recording.Warnings
	if length := n.recording.Length; duration > 0 && duration < length {
		seen := "each bot meets a different part of it, and none meets all"
		if n.paths[uplink].pinned {
			seen = "no bot meets the rest of it"
		}
		warnings = append(slices.Clip(warnings), fmt.Sprintf("%s is %s long and the run only %s: %s",
			units.Printable(n.recording.Files[0]), recording.Round(length), units.FormatDuration(duration), seen))
	}
	return warnings
}

// Files lists the recordings that the network was read from.
func (n *Network) Files() []string {
	if n.recording == nil {
		return nil
	}
	return slices.Clone(n.recording.Files)
}

// A Recording is what was read from a network's files. It has either round
// trips, and Sent is above 0, or traces.
type Recording struct {
	// Length is how long it lasts before it repeats, and 0 for ping's summary alone.
	Length time.Duration

	Sent, Replies, Duplicates int
	// Min, Mean and Max are of the first reply to each probe.
	Min, Mean, Max time.Duration

	Up, Down Trace
}

// A Trace sums up a Mahimahi trace. It is zero for a direction that has none.
type Trace struct {
	Lines  int
	Length time.Duration
	// BitRate is the mean capacity, in bits a second.
	BitRate float64
}

// Recording sums up the network's recording, and reports whether it has one.
func (n *Network) Recording() (Recording, bool) {
	if n.recording == nil {
		return Recording{}, false
	}
	trace := func(c *recording.Capacity) Trace {
		if c == nil {
			return Trace{}
		}
		return Trace{c.Opportunities(), c.Length(), c.MeanBitRate()}
	}
	f := n.recording.Figures
	return Recording{
		Length: n.recording.Length,
		Sent:   f.Sent, Replies: f.Replies, Duplicates: f.Duplicates, Min: f.Min, Mean: f.Mean, Max: f.Max,
		Up: trace(n.recording.Capacity[uplink]), Down: trace(n.recording.Capacity[downlink]),
	}, true
}
