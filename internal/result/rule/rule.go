// Package rule reads figures and the rules on them, and gives a result its verdict.
package rule

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
)

// A Rule sets a limit on a figure.
type Rule struct {
	Figure result.Figure
	Op     Op
	// Limit is in the figure's unit.
	Limit float64
	// Text is the rule as the user wrote it.
	Text string
}

// An Op compares a figure with a limit.
type Op string

// The comparisons.
const (
	Below    Op = "<"
	AtMost   Op = "<="
	Above    Op = ">"
	AtLeast  Op = ">="
	Equal    Op = "=="
	NotEqual Op = "!="
)

// Holds reports whether the rule allows its figure to have this value.
func (r Rule) Holds(value float64) bool {
	order := cmp.Compare(value, r.Limit)
	// 7 of 100 is 7%, though the two may be rounded to different floats.
	if math.Abs(value-r.Limit) <= 1e-14*math.Abs(r.Limit) {
		order = 0
	}
	switch r.Op {
	case Below:
		return order < 0
	case AtMost:
		return order <= 0
	case Above:
		return order > 0
	case AtLeast:
		return order >= 0
	case Equal:
		return order == 0
	}
	return order != 0
}

// ParseRule reads a rule, and checks that the run can measure its figure.
func (v *Vocabulary) ParseRule(text string) (Rule, error) {
	rule, err := v.parseRule(text)
	if err != nil {
		return Rule{}, fmt.Errorf("rule %s: %w", units.Quote(text), err)
	}
	return rule, nil
}

func (v *Vocabulary) parseRule(text string) (Rule, error) {
	figure, rest, err := cutFigure(text)
	if err != nil {
		return Rule{}, err
	}
	if err := v.check(&figure); err != nil {
		return Rule{}, err
	}
	op, value, err := cutOp(rest)
	if err != nil {
		return Rule{}, err
	}
	limit, err := v.parseLimit(figure, value)
	if err == nil && math.IsInf(limit, 0) {
		err = fmt.Errorf("%s is too large", units.Quote(value))
	}
	rule := Rule{figure, op, limit, strings.TrimSpace(text)}
	if err == nil {
		err = rule.aimWindow(v.result.Metrics[figure.Metric].Kind)
	}
	return rule, err
}

func cutOp(text string) (op Op, value string, err error) {
	value = strings.TrimLeft(text, "<>=!≤≥≠")
	typed := text[:len(text)-len(value)]
	switch op = Op(strings.NewReplacer("≤", "<=", "≥", ">=", "≠", "!=").Replace(typed)); op {
	case Below, AtMost, Above, AtLeast, Equal, NotEqual:
		return op, strings.TrimSpace(value), nil
	case "":
		return "", "", errors.New("the figure must be followed by one of < <= > >= == != and a value (in a shell, put the rule in quotes)")
	}
	if meant := map[Op]Op{"=": Equal, "===": Equal, "=<": AtMost, "=>": AtLeast, "<>": NotEqual}[op]; meant != "" {
		return "", "", fmt.Errorf("%s is not a comparison: did you mean %s?", typed, meant)
	}
	return "", "", fmt.Errorf("%s is not a comparison: choose from < <= > >= == !=", typed)
}

var numberAndUnit = regexp.MustCompile(`^([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[\s\pZ]*(.*)$`)

// conversions holds the other units that a limit may be written in, for each
// unit of a figure. Times and sizes have parsers of their own.
var conversions = map[metric.Unit]map[string]float64{
	"":               {"": 1},
	result.Share:     {"": 1, "%": 0.01},
	metric.PerSecond: {"": 1, "/min": 1.0 / 60, "/h": 1.0 / 3600},
	metric.Metres:    {"cm": 0.01, "mm": 0.001},
	metric.Inputs:    {"": 1, "input": 1, "tick": 1, "ticks": 1},
	metric.Ticks:     {"": 1, "tick": 1},
}

// parseLimit reads a value, and gives it in the figure's unit.
func (v *Vocabulary) parseLimit(f result.Figure, text string) (float64, error) {
	parts := numberAndUnit.FindStringSubmatch(text)
	if parts == nil {
		return 0, fmt.Errorf("the comparison must be followed by a number, as in %s", example(f.Unit, "5"))
	}
	digits, unit := parts[1], parts[2]
	number, _ := strconv.ParseFloat(digits, 64) // Out of range, it is infinite.
	d := v.result.Metrics[f.Metric].Definition
	switch {
	case f.Stat == result.Growth:
		return v.parseGrowth(f, text)
	case number < 0 && d.Kind == metric.Gauge:
		limit, err := v.parseLimit(f, text[1:])
		return -limit, err
	case strings.HasPrefix(unit, ","):
		return 0, fmt.Errorf("the comma in %s could mean two things: write a point for decimals, and nothing between thousands", units.Quote(text))
	case strings.ContainsAny(unit, "<>=&|"):
		return 0, errors.New("a rule makes one comparison: write a rule for each")
	case number < 0:
		return 0, errors.New("no figure is negative: write a limit of 0 or more")
	case f.Stat == result.Rate && unit == "%" && d.Base != "":
		return 0, fmt.Errorf("rate is a count per bot per second: for a share of %s, write %s", d.Base, inPlaceOfRate(f, d))
	case f.Stat == result.Rate && unit == "%":
		return 0, fmt.Errorf("rate is a count per bot per second, and %s has no ratio: leave out the %%", d.Name)
	case f.Unit == result.Share && unit == "" && number > 1:
		return 0, fmt.Errorf("a ratio runs from 0 to 1: did you mean %s%%?", digits)
	case unit == "" && number == 0, unit == string(f.Unit):
		return number, nil
	case conversions[f.Unit][unit] > 0:
		return number * conversions[f.Unit][unit], nil
	case unit == "" && f.Unit == metric.Milliseconds:
		return 0, fmt.Errorf("%s needs a unit: write %[1]sms or %[1]ss", digits)
	case unit == "" && (f.Unit == metric.Percent || f.Unit == metric.Metres):
		return 0, fmt.Errorf("%s needs a unit: write %s", digits, example(f.Unit, digits))
	case unit == "":
		// Sizes, and a driver's own units, have no second reading.
		return number, nil
	case f.Unit == metric.Milliseconds:
		return parseMilliseconds(text, time.Duration(v.result.Run.Tick))
	case f.Unit == metric.Bytes, f.Unit == "" && strings.HasPrefix(f.Metric, "bytes_"):
		size, err := units.ParseSize(text)
		return float64(size), err
	case f.Unit == metric.PerSecond && strings.HasPrefix(f.Metric, "bytes_"):
		return parseByteRate(text)
	}
	return 0, fmt.Errorf("%s is not a unit of %s: write it like %s", units.Quote(unit), f, example(f.Unit, digits))
}

// timesPerMinute holds the spans over which a growth may be given.
var timesPerMinute = map[string]float64{"s": 60, "min": 1, "h": 1.0 / 60}

// parseGrowth reads a change over a span of time, such as 1MB/min.
func (v *Vocabulary) parseGrowth(f result.Figure, text string) (float64, error) {
	amount, per := text, 0.0
	if slash := strings.LastIndex(text, "/"); slash >= 0 {
		amount, per = text[:slash], timesPerMinute[strings.TrimSpace(text[slash+1:])]
	}
	level := f
	level.Stat, level.Unit = result.Last, v.result.Metrics[f.Metric].Unit
	limit, err := v.parseLimit(level, strings.TrimSpace(amount))
	if err == nil && per == 0 && limit != 0 {
		err = fmt.Errorf("growth is a change over time: write it like %s, or with /s or /h", example(f.Unit, "5"))
	}
	return limit * per, err
}

// parseMilliseconds rounds as samples are rounded, so that a sample of exactly
// one 60 Hz tick is not above "1 tick".
func parseMilliseconds(text string, tick time.Duration) (float64, error) {
	d, err := units.ParseDuration(text, tick)
	return metric.Ms(d.Round(time.Microsecond)), err
}

func parseByteRate(text string) (float64, error) {
	if size, err := units.ParseSize(text); err == nil {
		return float64(size), nil
	}
	bits, err := units.ParseBitRate(text)
	return float64(bits) / 8, err
}

func example(unit metric.Unit, digits string) string {
	if unit == result.Share {
		unit = metric.Percent
	}
	return digits + units.Printable(string(unit))
}
