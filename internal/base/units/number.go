// Package units reads and writes the quantities that users type: durations,
// rates, shares, sizes and ranges.
//
// Every parser takes a space before the unit and refuses a bare number other
// than 0, since its unit would be a guess. Every error quotes the text and
// says how to mend it, so callers add only the place. What a Format function
// writes, its parser reads back to the same value.
package units

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

var (
	leadingNumber = regexp.MustCompile(`^[+-]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][+-]?\d{1,3})?`)
	commaInNumber = regexp.MustCompile(`\d,\d`)
	thousands     = regexp.MustCompile(`^[1-9]\d{0,2}([.,]\d{3}){1,6}$`)
	leadingZero   = regexp.MustCompile(`^[+-]?0[\d_]`)
)

// A quantity is a decimal number and the unit after it, both as written.
type quantity struct {
	number, unit string
}

// split parts a number from its unit. example shows what was expected.
func split(text, example string) (quantity, error) {
	text = strings.TrimSpace(text)
	if commaInNumber.MatchString(text) {
		return quantity{}, fmt.Errorf("%s has a comma, which could mark decimals or thousands: write %s or %s",
			Quote(text), Quote(strings.Replace(text, ",", ".", 1)), Quote(strings.ReplaceAll(text, ",", "")))
	}
	number := leadingNumber.FindString(text)
	if number == "" {
		return quantity{}, expected(example, text)
	}
	q := quantity{strings.ReplaceAll(number, "_", ""), strings.TrimSpace(text[len(number):])}
	if math.Abs(q.value()) > 1e100 {
		return quantity{}, tooLarge(text)
	}
	return q, nil
}

func expected(example, text string) error {
	if text = strings.TrimSpace(text); text == "" {
		return errors.New("the value is empty: expected " + example)
	}
	return fmt.Errorf("expected %s, not %s", example, Quote(text))
}

// ErrTooLarge is in the error for a number that its type cannot hold, so that
// a caller with a limit of its own can name that.
var ErrTooLarge = errors.New("too large")

func tooLarge(text string) error { return fmt.Errorf("%s is %w", Quote(text), ErrTooLarge) }

func (q quantity) value() float64 { return q.shifted(0) }

// shifted gives the number times 10^power. It moves the decimal point in the
// text, because 7 * 0.01 is not the float64 nearest to 0.07.
func (q quantity) shifted(power int) float64 {
	digits, exponent, _ := strings.Cut(strings.ToLower(q.number), "e")
	written, _ := strconv.Atoi(exponent)
	v, _ := strconv.ParseFloat(digits+"e"+strconv.Itoa(written+power), 64)
	return v + 0 // -0 + 0 is 0
}

func (q quantity) bare() bool { return q.unit == "" }

// formatShifted writes v times 10^power with no more digits than v needs.
func formatShifted(v float64, power int) string {
	exact, finite := new(big.Rat).SetString(fmt.Sprint(FormatFloat(v), "e", power))
	if !finite {
		return FormatFloat(v)
	}
	decimals, _ := exact.FloatPrec()
	return exact.FloatString(decimals)
}

// ParseFloat reads a finite decimal number that has no unit.
func ParseFloat(text string) (float64, error) {
	const example = "a number"
	q, err := split(text, example)
	if err != nil {
		return 0, err
	}
	if !q.bare() {
		return 0, expected(example+" with no unit", text)
	}
	return q.value(), nil
}

// FormatFloat writes v in full, with no exponent.
func FormatFloat(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

// ParseInt reads a whole decimal number. It refuses a leading zero, which
// some programs read as octal, and "1.000", which many people read as 1000.
func ParseInt(text string) (int, error) {
	const example = "a whole number"
	if grouped := strings.TrimSpace(text); thousands.MatchString(grouped) {
		return 0, fmt.Errorf("%s could have decimals or thousands: write digits alone, such as %s",
			Quote(text), strings.NewReplacer(",", "", ".", "").Replace(grouped))
	}
	q, err := split(text, example)
	if err != nil {
		return 0, err
	}
	if !q.bare() || q.value() != math.Trunc(q.value()) {
		return 0, expected(example, text)
	}
	if leadingZero.MatchString(q.number) && q.value() != 0 {
		return 0, fmt.Errorf("%s has a leading zero, which could mean octal: write %s", Quote(text), FormatFloat(q.value()))
	}
	if n, err := strconv.Atoi(q.number); err == nil {
		return n, nil
	}
	if math.Abs(q.value()) >= min(1<<53, math.MaxInt) {
		return 0, tooLarge(text)
	}
	return int(q.value()), nil
}

// ParseBool reads true or false, and also yes, no, on, off, 1 and 0.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, expected("true or false", text)
}

// ParseRange reads "A..B", or a single value as both ends. An end without a
// unit borrows the other's, so "20..80ms" is "20ms..80ms".
func ParseRange[T ~int | ~int64 | ~float64](text string, parse func(string) (T, error)) (low, high T, err error) {
	first, second, isRange := strings.Cut(text, "..")
	if !isRange {
		low, err = parse(text)
		return low, low, err
	}
	if strings.HasPrefix(second, ".") {
		return 0, 0, expected("a range with two dots, such as 1..5", text)
	}
	if high, err = parse(second); err != nil {
		return 0, 0, err
	}
	if a, errA := split(first, ""); errA == nil && a.bare() {
		if b, errB := split(second, ""); errB == nil && !strings.ContainsAny(b.unit, "0123456789") {
			first += b.unit
		}
	}
	if low, err = parse(first); err != nil {
		return 0, 0, err
	}
	if low > high {
		return 0, 0, fmt.Errorf("the range %s runs backwards: put the smaller value first", Quote(text))
	}
	return low, high, nil
}
