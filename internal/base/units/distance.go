package units

// ParseDistance reads a length such as "1mm", "2.5cm" or "0.1m", in metres.
func ParseDistance(text string) (float64, error) {
	const example = "a distance such as 1mm, 5cm or 0.1m"
	q, err := split(text, example)
	if err != nil {
		return 0, err
	}
	power, known := map[string]int{"mm": -3, "cm": -2, "m": 0}[q.unit]
	if !known && (!q.bare() || q.value() != 0) {
		return 0, expected(example, text)
	}
	return q.shifted(power), nil
}

// FormatDistance writes metres as ParseDistance reads them.
func FormatDistance(metres float64) string { return formatShifted(metres, 3) + "mm" }
