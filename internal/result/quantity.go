package result

import (
	"math"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// Quantity writes a value with its unit for a reader: "41.7 ms", "0.52%", "12,480".
func Quantity(value float64, unit metric.Unit) string {
	return quantity(value, unit, units.ReaderDigits)
}

func quantity(value float64, unit metric.Unit, digits int) string {
	// No datagram's size is as large, so those stay exact.
	if math.Abs(value) >= 1e5 && (unit == metric.Bytes || unit == metric.Bytes+perMinute) {
		thousands := int(min(math.Log10(math.Abs(value))/3, 4))
		value, unit = value/math.Pow(1000, float64(thousands)), metric.Unit(" kMGT"[thousands])+unit
	}
	switch unit {
	case Share:
		return units.Significant(value*100, digits) + "%"
	case "", metric.Percent, metric.PerSecond, perMinute, metric.Percent + perMinute:
		return units.Significant(value, digits) + string(unit)
	}
	return units.Significant(value, digits) + " " + units.Printable(string(unit))
}

// Beside writes value with enough digits to tell it from limit, so that no
// reason reads "100 ms is above 100 ms".
func Beside(value, limit float64, unit metric.Unit) string {
	for digits := units.ReaderDigits; digits < 13; digits++ {
		if text := quantity(value, unit, digits); text != quantity(limit, unit, digits) {
			return text
		}
	}
	return Quantity(value, unit)
}
