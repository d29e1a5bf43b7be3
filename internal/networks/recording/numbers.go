package recording

import (
	"strconv"
	"strings"
	"time"
)

func cutDigits(text string) (digits, rest string) {
	end := 0
	for end < len(text) && '0' <= text[end] && text[end] <= '9' {
		end++
	}
	return text[:end], text[end:]
}

func cutDecimal(text string) (number, rest string) {
	number, rest = cutDigits(text)
	if number != "" && rest != "" && (rest[0] == '.' || rest[0] == ',') {
		if fraction, after := cutDigits(rest[1:]); fraction != "" {
			return text[:len(text)-len(after)], after
		}
	}
	return number, rest
}

// atoi and atof are for text that is known to be a number, or for which 0 will do.
func atoi(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

func atof(number string) float64 {
	value, _ := parseDecimal(number)
	return value
}

// parseDecimal takes a point or a comma, as a tool prints by its user's language.
func parseDecimal(number string) (float64, error) {
	return strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64)
}

func fromMillis(value float64) time.Duration {
	return time.Duration(min(value*1e6, float64(maxRTT)) + 0.5)
}

func millis(number string) time.Duration { return fromMillis(atof(number)) }

// roundTrip holds a time to what one can be.
func roundTrip(d time.Duration) time.Duration { return min(max(d, 0), maxRTT) }
