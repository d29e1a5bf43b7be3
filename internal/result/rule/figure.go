package rule

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
)

// maxRuleBytes bounds a figure or a rule.
const maxRuleBytes = 1024

// cutFigure reads the syntax of the figure that text begins with, and returns
// what follows it. The words are as they were typed, and Stat may be empty.
func cutFigure(text string) (f result.Figure, rest string, err error) {
	if len(text) > maxRuleBytes {
		return f, "", fmt.Errorf("it is longer than the limit of %d bytes", maxRuleBytes)
	}
	f.Metric, rest = cutWord(text, "_-")
	if f.Metric == "" {
		return f, "", fmt.Errorf("it must begin with a metric, as input_queue_delay.p99 does")
	}
	if inside, ok := strings.CutPrefix(rest, "{"); ok {
		if rest, err = cutSelectors(&f, inside); err != nil {
			return f, "", err
		}
	}
	if after, ok := strings.CutPrefix(rest, "."); ok {
		var stat string
		stat, rest = cutWord(after, "_.()")
		f.Stat = result.Stat(stat)
	}
	if strings.HasPrefix(rest, "{") {
		return f, "", fmt.Errorf("selectors go before the statistic, as in %s{group=NAME}.%s", f.Metric, f.Stat)
	}
	return f, rest, nil
}

// cutWord splits off the letters, digits and extras that text begins with,
// and drops the spaces around them.
func cutWord(text, extras string) (word, rest string) {
	text = strings.TrimSpace(text)
	rest = strings.TrimLeftFunc(text, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(extras, r)
	})
	return text[:len(text)-len(rest)], strings.TrimSpace(rest)
}

// cutSelectors reads up to the closing brace.
func cutSelectors(f *result.Figure, text string) (rest string, err error) {
	for {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(text), "}"); ok {
			return strings.TrimSpace(rest), nil
		}
		var key, value string
		key, text = cutWord(text, "_")
		// k6 writes {group:home}.
		if key == "" || !strings.HasPrefix(text, "=") && !strings.HasPrefix(text, ":") {
			return "", fmt.Errorf("selectors are written {group=NAME,phase=NAME}, with a closing brace")
		}
		if value, text, err = cutValue(text[1:]); err != nil {
			return "", fmt.Errorf("the selector %s %w", units.Quote(key), err)
		}
		if err := setSelector(f, key, value); err != nil {
			return "", err
		}
		text = strings.TrimPrefix(text, ",")
	}
}

// cutValue splits off a selector's value, which may be in quotes.
func cutValue(text string) (value, rest string, err error) {
	text = strings.TrimSpace(text)
	closed := true
	switch {
	case strings.HasPrefix(text, `"`):
		quoted, err := strconv.QuotedPrefix(text)
		closed, rest = err == nil, text[len(quoted):]
		value, _ = strconv.Unquote(quoted)
	case strings.HasPrefix(text, "'"):
		value, rest, closed = strings.Cut(text[1:], "'")
	default:
		end := strings.IndexAny(text, ",}")
		if end < 0 {
			return "", "", fmt.Errorf("has no closing brace after it")
		}
		value, rest = strings.TrimSpace(text[:end]), text[end:]
	}
	switch {
	case !closed:
		return "", "", fmt.Errorf("has no closing quote")
	case value == "":
		return "", "", fmt.Errorf("has no value")
	}
	return value, strings.TrimSpace(rest), nil
}

func setSelector(f *result.Figure, key, value string) error {
	for _, s := range f.Selectors() {
		switch {
		case !strings.EqualFold(key, s.Key):
			continue
		case *s.Value != "":
			return fmt.Errorf("it selects %s twice: write a rule for each", s.Key)
		}
		*s.Value = value
		return nil
	}
	if f.Cause != "" {
		return unknownSelector(key, result.Figure{})
	}
	// Whether this is the metric's own label is known only once the metric is.
	f.Label, f.Cause = strings.ToLower(key), value
	return nil
}

// unknownSelector suggests the selectors that a figure like known has.
func unknownSelector(key string, known result.Figure) error {
	var keys []string
	for _, s := range known.Selectors() {
		keys = append(keys, s.Key)
	}
	return fmt.Errorf("unknown selector %s: %s", units.Quote(key), units.Suggest(key, keys))
}
