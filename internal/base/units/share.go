package units

import (
	"fmt"
	"strings"
)

// ParseShare reads a percentage from "0%" to "100%" and gives 0 to 1.
func ParseShare(text string) (float64, error) {
	share, err := ParsePercent(text)
	if err == nil && (share < 0 || share > 1) {
		return 0, fmt.Errorf("%s is out of range: a share is from 0%% to 100%%", Quote(text))
	}
	return share, err
}

// ParsePercent reads a percentage of any sign and size: "150%" gives 1.5.
func ParsePercent(text string) (float64, error) {
	const example = "a percentage such as 2%"
	q, err := split(text, example)
	switch {
	case err != nil:
		return 0, err
	case q.unit == "%", q.bare() && q.value() == 0:
		return q.shifted(-2), nil
	case q.bare() && q.value() > 0 && q.value() <= 1:
		return 0, fmt.Errorf("%[1]s has no unit: write %[2]s or %[1]s%%", q.number, FormatShare(q.value()))
	case q.bare():
		return 0, fmt.Errorf("%[1]s has no unit: write %[1]s%%", q.number)
	}
	return 0, expected(example, text)
}

// FormatShare writes 0.02 as "2%".
func FormatShare(share float64) string { return formatShifted(share, 2) + "%" }

// ParsePPM reads a small signed share: "200ppm" and "0.02%" both give 2e-4.
func ParsePPM(text string) (float64, error) {
	const example = "parts per million, such as 200ppm"
	q, err := split(text, example)
	switch {
	case err != nil:
		return 0, err
	case strings.EqualFold(q.unit, "ppm"), q.bare() && q.value() == 0:
		return q.shifted(-6), nil
	case q.unit == "%":
		return q.shifted(-2), nil
	case q.bare():
		return 0, fmt.Errorf("%[1]s has no unit: write %[1]sppm or %[1]s%%", q.number)
	}
	return 0, expected(example, text)
}

// FormatPPM writes 2e-4 as "200ppm".
func FormatPPM(share float64) string { return formatShifted(share, 6) + "ppm" }
