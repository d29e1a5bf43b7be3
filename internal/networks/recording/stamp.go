package recording

import (
	"regexp"
	"strings"
	"time"
)

var (
	epochPrefix = regexp.MustCompile(`^\[?(\d{9,10}|\d{13})(?:[.,](\d{1,9}))?\]?[\s:|,-]+`)
	// The edges keep this from matching part of an IPv6 address.
	clockPrefix = regexp.MustCompile(`^(?:.{0,40}?[^\d:a-fA-F])??(\d{1,2}):(\d\d):(\d\d)(?:[.,](\d{1,9}))?` +
		`(?:[\s\x{a0}\x{202f}]?([AaPp])\.?[Mm]\b\.?)?(?: ?(?:Z|UTC|GMT|[+-]\d\d:?\d\d)\b)?(?:(?: [A-Z]{2,5}| [+-]\d\d)? \d{4}[:\]]| [A-Z]{2,5} \d{4})?` +
		`(?:[\])]?:?$|[\])]?:?[\s|,-]+|[\])])`)
)

// A stamp is the time at the start of a line.
type stamp struct {
	at time.Duration
	// whole is true if it has no fraction of a second.
	whole bool
}

// cutStamp parts a line from the date or time in front of it. Of a date only
// the time of day is read, so the order of day and month never matters.
func cutStamp(line string) (s stamp, rest string, ok bool) {
	if m := matchEpoch(line); m != nil {
		seconds, fraction := m[1], m[2]
		if len(seconds) == 13 {
			seconds, fraction = seconds[:10], seconds[10:]
		}
		// Times are relative, and this keeps any ten digits within a Duration.
		const middle = 5_000_000_000
		return newStamp(atoi(seconds)-middle, fraction), line[len(m[0]):], true
	}
	if strings.Count(line[:min(len(line), 50)], ":") < 2 {
		return stamp{}, line, false
	}
	m := clockPrefix.FindStringSubmatch(line[:min(len(line), 100)])
	if m == nil {
		return stamp{}, line, false
	}
	hour := atoi(m[1])
	if m[5] != "" {
		hour %= 12
	}
	if strings.EqualFold(m[5], "p") {
		hour += 12
	}
	return newStamp(hour*3600+atoi(m[2])*60+atoi(m[3]), m[4]), line[len(m[0]):], true
}

// matchEpoch spares most lines the regular expression.
func matchEpoch(line string) []string {
	if digits, _ := cutDigits(strings.TrimPrefix(line, "[")); len(digits) < 9 {
		return nil
	}
	return epochPrefix.FindStringSubmatch(line)
}

func newStamp(seconds int64, fraction string) stamp {
	nanoseconds := atoi((fraction + "000000000")[:9])
	return stamp{time.Duration(seconds)*time.Second + time.Duration(nanoseconds), fraction == ""}
}

// A steadyClock turns the times of lines, in the order they were written,
// into times from 0 that never go back.
type steadyClock struct {
	last, elapsed time.Duration
	started       bool
}

func (c *steadyClock) read(at time.Duration) time.Duration {
	if c.started {
		step := at - c.last
		if step < -30*time.Minute {
			// Midnight, a 12-hour clock and summer time all go back by whole hours.
			step = step%time.Hour + time.Hour
		}
		c.elapsed = min(c.elapsed+max(0, min(step, maxLength)), 100*maxLength)
	}
	c.last, c.started = at, true
	return c.elapsed
}
