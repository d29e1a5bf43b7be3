package units

import (
	"fmt"
	"math"
	"strings"
)

// prefixes lists the multiples of a bit or byte, largest first.
var prefixes = []struct {
	name   string
	factor int64
}{{"Gi", 1 << 30}, {"G", 1e9}, {"Mi", 1 << 20}, {"M", 1e6}, {"Ki", 1 << 10}, {"k", 1e3}, {"", 1}}

// cutPrefix parts "Mbit" into 1e6 and "bit".
func cutPrefix(unit string) (factor float64, rest string) {
	for _, p := range prefixes {
		if len(unit) >= len(p.name) && strings.EqualFold(unit[:len(p.name)], p.name) {
			return float64(p.factor), unit[len(p.name):]
		}
	}
	return 1, unit
}

// ParseBitRate reads "10Mbit", "512 kbit/s", "10Mbps" or "2MB/s" and gives
// bits a second. Only a capital B means bytes.
func ParseBitRate(text string) (int64, error) {
	const example = "a rate such as 512kbit or 10Mbit"
	q, err := split(text, example)
	if err != nil {
		return 0, err
	}
	if q.bare() && q.value() != 0 {
		return 0, fmt.Errorf("%[1]s has no unit: write %[1]skbit or %[1]sMbit", q.number)
	}
	factor, unit := cutPrefix(q.unit)
	switch {
	case unit == "B/s", unit == "Bps":
		factor *= 8
	case q.bare(), unit == "bps", unit == "b/s", strings.EqualFold(strings.TrimSuffix(unit, "/s"), "bit"):
	default:
		return 0, expected(example, text)
	}
	return whole(q.value()*factor, text)
}

// FormatBitRate writes bits a second exactly: "10Mbit", "1500kbit".
func FormatBitRate(bitsPerSecond int64) string { return withPrefix(bitsPerSecond) + "bit" }

// ParseSize reads "1200B", "64 KiB" or "1MB" and gives bytes.
func ParseSize(text string) (int64, error) {
	const example = "a size such as 1200B or 64KiB"
	q, err := split(text, example)
	if err != nil {
		return 0, err
	}
	if q.bare() && q.value() != 0 {
		return 0, fmt.Errorf("%[1]s has no unit: write %[1]sB or %[1]skB", q.number)
	}
	factor, unit := cutPrefix(q.unit)
	if !q.bare() && unit != "B" && unit != "byte" && unit != "bytes" {
		return 0, expected(example, text)
	}
	return whole(q.value()*factor, text)
}

// FormatSize writes bytes exactly: "1200B", "256KiB".
func FormatSize(bytes int64) string { return withPrefix(bytes) + "B" }

func whole(v float64, text string) (int64, error) {
	switch {
	case v < 0:
		return 0, fmt.Errorf("%s is negative: write 0 or more", Quote(text))
	case v > 1<<53:
		return 0, tooLarge(text)
	case v > 0 && v < 1:
		return 0, fmt.Errorf("%s is too small", Quote(text))
	}
	return int64(math.Round(v)), nil
}

// withPrefix writes n with whichever prefix leaves the shortest whole number.
func withPrefix(n int64) string {
	shortest := fmt.Sprint(n)
	for _, p := range prefixes {
		if text := fmt.Sprint(n/p.factor, p.name); n%p.factor == 0 && len(text) < len(shortest) {
			shortest = text
		}
	}
	return shortest
}
