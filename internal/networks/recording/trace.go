package recording

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/netem"
)

// The endings of the two traces of a pair, in the order of Recording.Capacity.
var traceEndings = []string{".up", ".down"}

func ending(path string) string { return strings.ToLower(filepath.Ext(path)) }

func namedAsTrace(path string) bool {
	return slices.Contains(traceEndings, ending(path)) || ending(path) == ".trace"
}

// isTrace tells a Mahimahi trace from a bare column of round trips: by its
// name, or else by rising for longer than round trips ever do.
func isTrace(in *input) bool {
	if in.Unit != 0 || in.Column != "" {
		return false
	}
	c, err := parseCapacity(in.text)
	if namedAsTrace(in.path) {
		// A traceroute may be called .trace too, but a damaged trace is still one.
		start := sample(in.text)
		return err == nil || len(start) == 0 || slices.ContainsFunc(start, isNumber)
	}
	return err == nil && len(c) >= 100 && c.Length() >= time.Second
}

func parseCapacity(text string) (c netem.Capacity, _ error) {
	number, last := 0, uint64(0)
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		ms, err := strconv.ParseUint(line, 10, 32)
		if err != nil {
			return nil, atLine(number, "a Mahimahi trace has a whole number of milliseconds on each line, counted from its start, not %s", units.Quote(line))
		}
		if ms < last {
			return nil, atLine(number, "%d comes after %d, but the times of a Mahimahi trace never go back; if these are round trips, set unit", ms, last)
		}
		c, last = append(c, uint32(ms)), ms
	}
	if last == 0 {
		return nil, errors.New("the trace has no length: a Mahimahi trace needs a last line above 0")
	}
	return c, nil
}

func (r *Recording) readTrace(in *input) error {
	if in.Host != "" {
		return errNoHosts
	}
	if in.Interval != 0 {
		return errors.New("this is a Mahimahi trace, which has its own times: leave out interval")
	}
	c, err := parseCapacity(in.text)
	r.Capacity = [2]netem.Capacity{c, c}
	return err
}

// pairTraces gives the trace that was read its direction, and finds the other's.
func (r *Recording) pairTraces() error {
	path := r.Files[0]
	own := slices.Index(traceEndings, ending(path))
	switch {
	case own >= 0:
		if err := r.readPair(path, 1-own); err != nil {
			return err
		}
	case namedAsTrace(path):
		r.note("its name ends in neither .up nor .down, so it is used for each direction")
	default:
		r.warn("its numbers only rise, so it is taken for a Mahimahi trace and used for each direction; if they are round trips, set unit")
	}
	for d, c := range r.Capacity {
		if c != nil {
			r.Length = max(r.Length, c.Length())
			r.note("%s is a Mahimahi trace of %s, at %.3f Mbit/s on average", traceEndings[d][1:], Round(c.Length()), c.MeanBitRate()/1e6)
		}
	}
	r.note("a trace gives capacity only: for the path's own delay, set rtt")
	return nil
}

func (r *Recording) readPair(path string, other int) error {
	written, wanted := filepath.Ext(path), traceEndings[other]
	if written == strings.ToUpper(written) {
		wanted = strings.ToUpper(wanted)
	}
	pair := strings.TrimSuffix(path, written) + wanted
	text, err := readText(pair)
	if errors.Is(err, fs.ErrNotExist) {
		r.Capacity[other] = nil
		r.warn("there is no %s beside it, so the %slink has no limit", filepath.Base(pair), traceEndings[other][1:])
		return nil
	}
	if err != nil {
		return err
	}
	if r.Capacity[other], err = parseCapacity(text); err != nil {
		return inFile(pair, err)
	}
	r.Files = append(r.Files, pair)
	return nil
}
