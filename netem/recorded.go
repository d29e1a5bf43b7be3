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
var readingKeys = []string{"recording", "format", "host", "interval", "column", "unit"}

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

func isReading(e entry) bool { return slices.Contains(readingKeys, e.key.Name) }

// layOver makes the network of a mapping's own entries and its base, and reads the
// recording that they name. With an error, it returns the entry at fault.
func layOver(base *Network, own []entry, tick time.Duration) (n *Network, blamed entry, err error) {
	n = &Network{entries: inherit(base, own), recording: base.recording, notes: base.notes, warnings: base.warnings, format: base.format}
	file, ok := find(n.entries, "recording")
	if !ok || !slices.ContainsFunc(own, isReading) {
		return n, file, nil
	}
	if blamed, err = n.readRecording(file, tick); err != nil || n.recording.Settings == nil {
		return n, blamed, err
	}

	// A file of settings stands between the base and the mapping, and nothing is replayed.
	read := n.recording
	n.recording = nil
	rig, err := fromTC(read.Settings, Scope{Tick: tick})
	if err != nil {
		return n, file, fmt.Errorf("%s: %w", units.Printable(file.value), err)
	}
	for i := range rig.entries {
		e := &rig.entries[i]
		e.pos, e.path, e.inherited = file.pos, file.path, true
	}
	between := &Network{entries: slices.DeleteFunc(inherit(base, rig.entries), isReading), events: slices.Concat(base.events, rig.events)}
	n.entries = inherit(between, slices.DeleteFunc(slices.Clone(own), isReading))
	n.notes, n.warnings, n.format = slices.Concat(base.notes, read.Notes), slices.Concat(base.warnings, read.Warnings), read.Format
	return n, file, nil
}

// attachRecording has the links replay the network's recording. With an error, it
// returns the entry at fault.
func (n *Network) attachRecording(tick time.Duration) (blamed entry, err error) {
	file, ok := find(n.entries, "recording")
	if !ok {
		for _, e := range n.entries {
			if e.key.Name == "offset" || isReading(e) {
				return e, fmt.Errorf("%s describes a recording, and there is none to replay: add recording, or leave it out", e.key.Name)
			}
		}
		return file, nil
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
		p.direction, p.offset, p.pinned = direction(d), offset, pinned
	}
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
		case "format":
			options.Format, err = recording.ParseFormat(e.value)
		case "host":
			options.Host = e.value
		case "column":
			options.Column = e.value
		}
		if err != nil {
			return e, err
		}
	}
	if n.recording, err = recording.Load(file.value, options); err == nil {
		n.format = n.recording.Format
	}
	return file, err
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

// Files lists the recordings that the network replays.
func (n *Network) Files() []string {
	if n.recording == nil {
		return nil
	}
	return slices.Clone(n.recording.Files)
}

// A Recording is what was read from a network's files. It has either round
// trips, and Sent is above 0, or traces.
type Recording struct {
	// Length is how long it lasts before it repeats, and 0 for a summary alone.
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

// A Format is a kind of file that a network can be read from.
type Format struct{ Name, Summary string }

// Formats lists the formats, by the names that the key format takes.
func Formats() []Format {
	var formats []Format
	for name, summary := range recording.Formats {
		formats = append(formats, Format{name, summary})
	}
	return formats
}

// Format is the name of the format of the file that the network was read from, or empty.
func (n *Network) Format() string { return n.format }
