package units

import (
	"math"
	"strconv"
	"strings"
)

// Plural writes a count of things: "1 bot", "1,200 bots".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(float64(n)) + " " + noun
}

// Number writes a value to three significant digits, or whole if it is larger.
func Number(value float64) string { return Significant(value, ReaderDigits) }

// ReaderDigits is how many significant digits a reader is given.
const ReaderDigits = 3

// Significant is Number with a choice of digits.
func Significant(value float64, digits int) string {
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return strconv.FormatFloat(value, 'f', 0, 64)
	case value == 0:
		return "0"
	case value < 0:
		return "-" + Significant(-value, digits)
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
