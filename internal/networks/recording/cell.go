package recording

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

var timeUnits = map[string]time.Duration{
	"s": time.Second, "sec": time.Second, "secs": time.Second, "seconds": time.Second,
	"ms": time.Millisecond, "msec": time.Millisecond, "millis": time.Millisecond, "milliseconds": time.Millisecond, "мс": time.Millisecond,
	"us": time.Microsecond, "µs": time.Microsecond, "μs": time.Microsecond, "usec": time.Microsecond, "micros": time.Microsecond, "microseconds": time.Microsecond,
	"ns": time.Nanosecond, "nsec": time.Nanosecond, "nanos": time.Nanosecond, "nanoseconds": time.Nanosecond,
}

// ParseUnit reads the name of a unit of time.
func ParseUnit(text string) (time.Duration, error) {
	if unit := timeUnits[strings.ToLower(text)]; unit != 0 {
		return unit, nil
	}
	return 0, fmt.Errorf("unknown unit %s: choose from s, ms, us or ns", units.Quote(text))
}

func unitName(unit time.Duration) string { return strings.TrimPrefix(units.FormatDuration(unit), "1") }

// A cell is a table's text, trimmed, and the line that it is on.
type cell struct {
	text string
	line int
}

// A cellList keeps each text once, as a long column repeats few values many times.
type cellList struct {
	// distinct has the first cell with each text, and rows an index into it for each probe.
	distinct []cell
	rows     []uint32
	index    map[string]uint32
}

func (c *cellList) add(next cell) {
	const mostIndexed = 1 << 17
	at, seen := c.index[next.text]
	if !seen {
		at, c.distinct = uint32(len(c.distinct)), append(c.distinct, next)
		if len(c.index) < mostIndexed {
			c.index[next.text] = at
		}
	}
	c.rows = append(c.rows, at)
}

var (
	spreadsheetError = regexp.MustCompile(`^#[A-Z/0]+[!?]$`)
	plainNumber      = regexp.MustCompile(`^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,3})?$`)
	groupedNumber    = regexp.MustCompile(`^[1-9]\d{0,2}((,\d{3})+(\.\d*)?|(\.\d{3})+(,\d*)?|([ '’\x{a0}\x{202f}]\d{3})+([.,]\d*)?)$`)
)

// splitNumber parts "12,5 ms" into its digits and its unit, which may be 0.
// The digits are empty if the text is not a number.
func splitNumber(text string) (digits string, unit time.Duration) {
	if number, rest := cutDecimal(text); rest == "" {
		return number, 0
	}
	// An apostrophe in front is how a spreadsheet marks a number as text.
	digits = strings.TrimRightFunc(strings.TrimPrefix(text, "'"), unicode.IsLetter)
	suffix := strings.TrimPrefix(text, "'")[len(digits):]
	digits = strings.Replace(strings.TrimSpace(digits), "−", "-", 1)
	if digits == "<1" {
		digits = "0"
	}
	unit = timeUnits[strings.ToLower(suffix)]
	if suffix != "" && unit == 0 || !plainNumber.MatchString(digits) && !groupedNumber.MatchString(digits) {
		return "", 0
	}
	return digits, unit
}

var (
	date = regexp.MustCompile(`^\d{1,4}[./-]\d\d?[./-]\d{1,4},?$`)
	// toTheMinute needs the date, without which 20:01 could be minutes and seconds.
	toTheMinute = regexp.MustCompile(`^((?:\d{1,4}[./-]\d\d?[./-]\d{1,4}|[^:]*\pL[^:]*\d\d)(?:,? |T)\d\d?:\d\d)( ?[AaPp][Mm]|Z| ?[+-]\d\d:?\d\d| UTC)?$`)
)

func isDate(text string) bool { return date.MatchString(text) }

// timeOfDay reads a cell that is one, with or without a date.
func timeOfDay(text string) (time.Duration, bool) {
	s, rest, ok := cutStamp(text)
	if (!ok || rest != "") && strings.Contains(text, ":") && toTheMinute.MatchString(text) {
		s, rest, ok = cutStamp(toTheMinute.ReplaceAllString(text, "$1:00$2"))
	}
	return s.at, ok && rest == ""
}

func isTime(text string) bool {
	_, ok := timeOfDay(text)
	return ok
}

func isNumber(text string) bool {
	digits, _ := splitNumber(text)
	return digits != ""
}

var timeOutWords = []string{"timeout", "timedout", "requesttimedout", "requesttimeout", "lost", "dropped", "unreachable", "noreply", "generalfailure"}

// saysTimeOut reports whether a cell says in words that its row's probe was lost.
func saysTimeOut(text string) bool {
	if len(text) < 4 || len(text) > 40 || text[0] <= '9' {
		return false
	}
	words := units.Fold(strings.TrimSuffix(text, "."))
	return strings.HasPrefix(words, "destination") && strings.HasSuffix(words, "unreachable") || slices.Contains(timeOutWords, words)
}

// marksLoss reports whether a cell stands where a lost probe's round trip would.
func marksLoss(text string) bool {
	return saysTimeOut(text) || len(text) <= 4 &&
		slices.Contains([]string{"", "*", "-", "–", "—", "x", "na", "n/a", "#n/a", "#nv", "nan", "null", "none", "inf", "loss"}, strings.ToLower(text))
}

// decimalMark works out whether a column writes one and a half as 1.5 or 1,5.
// A value such as 1,234 does not tell, so the others must. usual is the mark
// that the rest of the file makes likely, if any.
func decimalMark(cells []cell, usual byte) (byte, error) {
	var doubtful *cell
	bare := false
	for i, c := range cells {
		digits, _ := splitNumber(c.text)
		at := strings.LastIndexAny(digits, ".,")
		switch {
		case digits == "" || digits[0] == '-':
		case at < 0:
			bare = true
		case strings.Count(digits, digits[at:at+1]) > 1:
			return '.' + ',' - digits[at], nil
		case len(digits)-at != 4 || at > 3 || at == 0 || digits[0] == '0':
			return digits[at], nil
		case doubtful == nil:
			doubtful = &cells[i]
		}
	}
	if doubtful == nil {
		return '.', nil
	}
	digits, _ := splitNumber(doubtful.text)
	if mark := digits[len(digits)-4]; !bare || mark == usual {
		return mark, nil
	}
	return 0, atLine(doubtful.line, "%s could have decimals or thousands, and the rest of its column does not tell: save the column without separators for thousands, or with two decimals",
		units.Quote(doubtful.text))
}

// parseDigits reads what splitNumber gave. It gives NaN for a number that
// uses the column's decimal mark to group, or another mark for decimals.
func parseDigits(digits string, mark byte) float64 {
	if mark == '.' {
		if value, err := strconv.ParseFloat(digits, 64); err == nil {
			return value
		}
	}
	other := string(rune('.' + ',' - mark))
	if strings.Contains(digits, other) && !groupedNumber.MatchString(digits) {
		return math.NaN()
	}
	value, err := strconv.ParseFloat(strings.Map(func(r rune) rune {
		switch {
		case r == rune(mark):
			return '.'
		case strings.ContainsRune("0123456789eE+-", r):
			return r
		}
		return -1
	}, digits), 64)
	if err != nil {
		return math.NaN()
	}
	return value
}
