package recording

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Ping is translated, and a code page may have turned its words to nonsense.
// So lines are known by their shape: numbers after "=", and punctuation.

// A field is a number that follows "=" or "<".
type field struct {
	key   string
	value float64
	// spaced is true for "a = 1", as Windows writes its summary.
	spaced bool
	// millis is true if a unit follows, and value is then in milliseconds.
	millis bool
}

func (f field) isSequence() bool {
	return f.key == "seq" || f.key == "icmp_seq" || f.key == "icmp_req"
}

// appendFields finds the fields of a line. A time below a bound is read as 0,
// which is what Windows makes of "<1ms" in its own summary.
func appendFields(fields []field, line string) []field {
	for {
		at := strings.IndexAny(line, "=<")
		if at < 0 {
			return fields
		}
		before, sign, after := line[:at], line[at], line[at+1:]
		var number string
		if number, line = cutDecimal(strings.TrimLeft(after, " ")); number == "" {
			continue
		}
		key := strings.TrimRight(before, " ")
		f := field{key: key[strings.LastIndexAny(key, " \t:,")+1:], spaced: key != before && after[0] == ' '}
		if sign == '=' {
			f.value = atof(number)
		}
		f.millis = !f.isSequence() && !strings.EqualFold(f.key, "ttl") && startsWithUnit(line)
		if unit := strings.TrimLeft(line, " "); f.millis && (strings.HasPrefix(unit, "µs") || strings.HasPrefix(unit, "μs")) {
			f.value /= 1000
		}
		fields = append(fields, f)
	}
}

// startsWithUnit tells "ms", in any script, from the name of the next field.
func startsWithUnit(text string) bool {
	word, rest, _ := strings.Cut(strings.TrimLeft(text, " "), " ")
	if word == "" || strings.ContainsAny(word, "=<") || strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, "<") {
		return false
	}
	return strings.HasPrefix(word, "ms") || word[0] >= utf8.RuneSelf || word[0] == '?'
}

// roundTrip is the last of the fields that has a unit.
func roundTrip(fields []field) (time.Duration, bool) {
	for i := len(fields) - 1; i >= 0; i-- {
		if fields[i].millis {
			return fromMillis(fields[i].value), true
		}
	}
	return unanswered, false
}

// sequence finds a Unix ping's number for the probe that a line is about.
func sequence(line string, fields []field) (int, bool) {
	const most = 1 << 30
	for _, f := range fields {
		if f.isSequence() && (f.key != "seq" || isProbe(line, fields)) {
			return int(min(f.value, most)), true
		}
	}
	_, after, _ := strings.Cut(line, "icmp_seq ") // a time-out on macOS
	digits, _ := cutDigits(after)
	return int(min(atoi(digits), most)), digits != ""
}

// isProbe tells a probe from any other thing that a log may number with "seq".
func isProbe(line string, fields []field) bool {
	if strings.Contains(line, "ipdv=") {
		return false // irtt's
	}
	return strings.Contains(line, " bytes from ") || slices.ContainsFunc(fields, func(f field) bool {
		key := strings.ToLower(f.key)
		return key == "ttl" || key == "hlim" || f.millis && (key == "rtt" || key == "ping")
	})
}

var (
	// windowsSize is the "32 bytes" of a heading that does not say ping.
	windowsSize = regexp.MustCompile(`[\d\]] .*\b32\b`)
	address     = regexp.MustCompile(`\d\.\d{1,3}\.\d{1,3}\.\d|::|(?:[[:xdigit:]]{1,4}:){4}`)
	// unixCounts is the sent and received of "5 packets transmitted, 4 received, 20% packet loss".
	unixCounts = regexp.MustCompile(`^\D*(\d{1,9})\D+(\d{1,9})\D.*%`)
	unixTimes  = regexp.MustCompile(`/.*= *([\d.,]+)/([\d.,]+)/([\d.,]*\d)(?:/([\d.,]*\d))?`)
)
