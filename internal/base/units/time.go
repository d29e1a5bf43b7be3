package units

import (
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"
	"unicode"
)

const day = 24 * time.Hour

// lengthOf gives the length of a unit of time, or 0 if there is no such unit.
func lengthOf(unit string) time.Duration {
	switch unit {
	case "ns":
		return time.Nanosecond
	case "us", "µs", "μs", "usec", "usecs":
		return time.Microsecond
	case "ms", "msec", "msecs", "millisecond", "milliseconds":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return day
	}
	return 0
}

// ParseDuration reads a length of time that is not negative: "80ms", "1.5 s",
// "1m30s", "7d" or "4 ticks". With a tick of 0, ticks are refused.
func ParseDuration(text string, tick time.Duration) (time.Duration, error) {
	const example = "a duration such as 500ms or 20s"
	text = strings.TrimSpace(text)
	q, err := split(text, example)
	switch {
	case err != nil:
		return 0, err
	case len(text) > 64:
		return 0, expected(example, text)
	case q.value() < 0:
		return 0, fmt.Errorf("%s is negative: a duration is 0 or more", Quote(text))
	case q.bare() && q.value() == 0:
		return 0, nil
	case q.bare() && tick > 0:
		return 0, fmt.Errorf("%[1]s has no unit: write %[1]ss, %[1]sms or %[1]s ticks", text)
	case q.bare():
		return 0, fmt.Errorf("%[1]s has no unit: write %[1]ss or %[1]sms", text)
	}

	// Rationals keep "0.1s" and "168h0m0.000000001s" exact.
	total := big.NewRat(1, 2) // rounds to the nearest nanosecond
	for {
		rest := strings.TrimLeftFunc(q.unit, unicode.IsLetter)
		unit := strings.ToLower(strings.TrimSuffix(q.unit, rest))
		length := lengthOf(unit)
		if unit == "tick" || unit == "ticks" {
			length = tick
			if tick <= 0 {
				return 0, fmt.Errorf("%s is in ticks, which have no length here: write it in ms or s", Quote(text))
			}
		}
		part, ok := new(big.Rat).SetString(q.number)
		if length == 0 || !ok {
			return 0, expected(example, text)
		}
		total.Add(total, part.Mul(part, big.NewRat(int64(length), 1)))
		if rest == "" {
			break
		}
		if q, err = split(rest, example); err != nil || strings.ContainsAny(q.number[:1], "+-") {
			return 0, expected(example, text)
		}
	}
	nanoseconds := new(big.Int).Quo(total.Num(), total.Denom())
	if !nanoseconds.IsInt64() {
		return 0, tooLarge(text)
	}
	return time.Duration(nanoseconds.Int64()), nil
}

// FormatDuration writes d exactly and briefly: "350ms", "1m30s", "2h".
func FormatDuration(d time.Duration) string {
	text := strings.Replace(d.String(), "µ", "u", 1)
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// ParsePeriod reads how often something happens, as a rate ("60Hz", "30 fps")
// or a length ("16ms"), and gives the length, which is above 0. A rate is
// rounded down to the nanosecond, so "60Hz" is time.Second / 60.
func ParsePeriod(text string, tick time.Duration) (time.Duration, error) {
	const example = "a rate such as 60Hz or a length such as 16ms"
	q, err := split(text, example)
	if err != nil {
		return 0, err
	}
	if q.value() <= 0 {
		return 0, fmt.Errorf("%s is not above 0: expected %s", Quote(text), example)
	}
	var period time.Duration
	switch strings.ToLower(q.unit) {
	case "":
		return 0, fmt.Errorf("%[1]s has no unit: write %[1]sHz or %[1]sms", q.number)
	case "hz", "fps", "/s":
		nanoseconds := float64(time.Second) / q.value()
		if nanoseconds >= math.MaxInt64 {
			return 0, fmt.Errorf("%s is too slow", Quote(text))
		}
		period = time.Duration(nanoseconds)
	default:
		if period, err = ParseDuration(text, tick); err != nil {
			return 0, expected(example, text)
		}
	}
	if period == 0 {
		return 0, fmt.Errorf("%s is too fast", Quote(text))
	}
	return period, nil
}

// FormatPeriod writes d as a whole rate if it is one, and else as a length.
func FormatPeriod(d time.Duration) string {
	if d >= time.Millisecond && d <= time.Second {
		if rate := time.Second / d; time.Second/rate == d {
			return fmt.Sprintf("%dHz", rate)
		}
	}
	return FormatDuration(d)
}
