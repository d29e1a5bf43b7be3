package result

import (
	"math"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// Quantity writes a value with its unit for a reader: "41.7 ms", "0.52%", "12,480".
func Quantity(value float64, unit metric.Unit) string { return quantity(value, unit, readerDigits) }

// Plural writes a count of things: "1 bot", "1,200 bots".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(float64(n)) + " " + noun
}

// Number writes a value to three significant digits, or whole if it is larger.
func Number(value float64) string { return number(value, readerDigits) }

const readerDigits = 3

func quantity(value float64, unit metric.Unit, digits int) string {
	switch unit {
	case Share:
		return number(value*100, digits) + "%"
	case "", metric.Percent, metric.PerSecond:
		return number(value, digits) + string(unit)
	}
	return number(value, digits) + " " + units.Printable(string(unit))
}

func number(value float64, digits int) string {
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return strconv.FormatFloat(value, 'f', 0, 64)
	case value == 0:
		return "0"
	case value < 0:
		return "-" + number(-value, digits)
	}
	decimals := max(digits-1-int(math.Floor(math.Log10(value))), 0)
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(value, 'f', decimals, 64), ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	if fraction = strings.TrimRight(fraction, "0"); fraction == "" {
		return whole
	}
	return whole + "." + fraction
}

// beside writes value with enough digits to tell it from limit, so that no
// reason reads "100 ms is above 100 ms".
func beside(value, limit float64, unit metric.Unit) string {
	for digits := readerDigits; digits < 13; digits++ {
		if text := quantity(value, unit, digits); text != quantity(limit, unit, digits) {
			return text
		}
	}
	return Quantity(value, unit)
}
