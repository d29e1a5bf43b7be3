package result

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A Figure names one number of a result: METRIC{group=G,phase=P,cause=C,target=T}.STAT.
type Figure struct {
	Metric string
	// The selectors are empty where they are left out.
	Group, Phase, Cause, Target string
	Stat                        Stat

	// Unit is empty for a count, and Share for a ratio.
	Unit  metric.Unit
	Worse metric.Direction
}

// Share is the unit of a ratio, which runs from 0 to 1 and reads best in percent.
const Share metric.Unit = "share"

// String writes the figure in the one form that all its spellings share.
func (f Figure) String() string { return f.Metric + f.selectors() + "." + string(f.Stat) }

var selectorKeys = []string{"group", "phase", "cause", "target"}

// selectorValues is in the order of selectorKeys.
func (f *Figure) selectorValues() []*string {
	return []*string{&f.Group, &f.Phase, &f.Cause, &f.Target}
}

func (f Figure) selectors() string {
	var parts []string
	for i, value := range f.selectorValues() {
		if *value != "" {
			parts = append(parts, selectorKeys[i]+"="+quoteIfNeeded(*value))
		}
	}
	if parts == nil {
		return ""
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func quoteIfNeeded(value string) string {
	special := func(r rune) bool { return strings.ContainsRune(`,{}"'`, r) || !unicode.IsPrint(r) }
	if strings.ContainsFunc(value, special) || strings.TrimSpace(value) != value {
		return strconv.Quote(value)
	}
	return value
}

// maxRuleBytes bounds a figure or a rule.
const maxRuleBytes = 1024

// cutFigure reads the syntax of the figure that text begins with, and returns
// what follows it. The words are as they were typed, and Stat may be empty.
func cutFigure(text string) (f Figure, rest string, err error) {
	if len(text) > maxRuleBytes {
		return f, "", fmt.Errorf("it is longer than the limit of %d bytes", maxRuleBytes)
	}
	f.Metric, rest = cutWord(text, "_-")
	if f.Metric == "" {
		return f, "", fmt.Errorf("it must begin with a metric, as input_queue_delay.p99 does")
	}
	if inside, ok := strings.CutPrefix(rest, "{"); ok {
		if rest, err = f.cutSelectors(inside); err != nil {
			return f, "", err
		}
	}
	if after, ok := strings.CutPrefix(rest, "."); ok {
		var stat string
		stat, rest = cutWord(after, "_.()")
		f.Stat = Stat(stat)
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
func (f *Figure) cutSelectors(text string) (rest string, err error) {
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
		if err := f.setSelector(key, value); err != nil {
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

func (f *Figure) setSelector(key, value string) error {
	for i, field := range f.selectorValues() {
		switch {
		case !strings.EqualFold(key, selectorKeys[i]):
			continue
		case *field != "":
			return fmt.Errorf("it selects %s twice: write a rule for each", selectorKeys[i])
		}
		*field = value
		return nil
	}
	return fmt.Errorf("unknown selector %s: %s", units.Quote(key), units.Suggest(key, selectorKeys))
}

// Lookup returns a figure, and false if the result has no samples for it. A
// counter has none where no bot was connected, so that a rule which wants few
// corrections cannot pass on an empty phase.
func (r *Result) Lookup(f Figure) (float64, bool) {
	figures := r.figuresAt(f)
	if figures == nil || figures.Metrics[f.Metric] == nil {
		return 0, false
	}
	m := figures.Metrics[f.Metric]
	if m.Count == 0 && figures.BotMicroseconds == 0 && !countsBots(f.Metric) {
		return 0, false
	}
	if f.Cause != "" {
		return m.counterStat(m.Causes[f.Cause], f.Stat)
	}
	return m.Stat(f.Stat)
}

// Value returns the figure that text names.
func (r *Result) Value(text string) (float64, error) {
	f, err := r.ParseFigure(text)
	if err != nil {
		return 0, err
	}
	value, ok := r.Lookup(f)
	if !ok {
		return 0, fmt.Errorf("%s has no samples", f)
	}
	return value, nil
}

// ParseFigure reads a figure, and checks that the result can have it.
func (r *Result) ParseFigure(text string) (Figure, error) { return r.vocabulary().ParseFigure(text) }

// ParseRule reads a rule, and checks that the result can have its figure.
func (r *Result) ParseRule(text string) (Rule, error) { return r.vocabulary().ParseRule(text) }
