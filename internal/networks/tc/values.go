package tc

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

var quantity = regexp.MustCompile(`^(-?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)([a-zA-Zµ%]*)$`)

// isNumber reports whether a word is a value rather than the next option.
func isNumber(word string) bool {
	word = strings.TrimLeft(word, "-.")
	return word != "" && '0' <= word[0] && word[0] <= '9'
}

// scaled reads a number whose unit, in any case, is in the table.
func scaled(word string, table map[string]float64, most float64, expected string) (float64, error) {
	if parts := quantity.FindStringSubmatch(word); parts != nil {
		value, err := strconv.ParseFloat(parts[1], 64)
		factor, known := table[strings.ToLower(parts[2])]
		if err == nil && known && !math.Signbit(value) && value*factor <= most {
			return value * factor, nil
		}
	}
	return 0, fmt.Errorf("expected %s, not %s", expected, units.Quote(word))
}

var timeUnits = map[string]float64{
	"s": 1e9, "sec": 1e9, "secs": 1e9,
	"ms": 1e6, "msec": 1e6, "msecs": 1e6,
	"us": 1e3, "usec": 1e3, "usecs": 1e3, "µs": 1e3, "": 1e3,
	"ns": 1, "nsec": 1, "nsecs": 1,
}

func parseTime(word string) (time.Duration, error) {
	ns, err := scaled(word, timeUnits, float64(time.Hour), "a time such as 50ms, up to an hour")
	return time.Duration(math.Round(ns)), err
}

// parsePercent gives 0 to 100. A bare number is a percentage too.
func parsePercent(word string) (float64, error) {
	return scaled(word, map[string]float64{"": 1, "%": 1}, 100, "a percentage from 0% to 100%")
}

func formatPercent(percent float64) string { return units.FormatFloat(percent) + "%" }

// rateUnits gives bits a second. To tc, "bps" is bytes.
var rateUnits = func() map[string]float64 {
	table := map[string]float64{"": 1}
	for prefix, factor := range map[string]float64{
		"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
	} {
		table[prefix+"bit"], table[prefix+"bps"] = factor, 8*factor
	}
	return table
}()

func parseRate(word string) (int64, error) {
	bitRate, err := scaled(word, rateUnits, 1e15, "a rate such as 512kbit or 10mbit")
	return int64(math.Ceil(bitRate - 1e-6)), err
}

// sizeUnits gives bytes. To tc, a size's prefixes are powers of 1,024.
var sizeUnits = map[string]float64{
	"": 1, "b": 1, "k": 1 << 10, "kb": 1 << 10, "m": 1 << 20, "mb": 1 << 20, "g": 1 << 30, "gb": 1 << 30,
	"kbit": 1 << 7, "mbit": 1 << 17, "gbit": 1 << 27,
}

func parseSize(word string) (int64, error) {
	word, _, _ = strings.Cut(word, "/") // a cell size may follow
	size, err := scaled(word, sizeUnits, 1<<32, "a size such as 1600, 32kb or 32kbit")
	return int64(size), err
}
