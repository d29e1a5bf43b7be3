package tune

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// identity is equal for two spellings of one amount, such as 1s and 1000ms.
func identity(v finding.Value) string {
	if q, ok := parseQuantity(string(v)); ok {
		q = q.normal()
		return q.amount.RatString() + " " + q.unit
	}
	return string(v)
}

// A quantity is an exact number with its unit, so that 0.1..0.3/0.1 ends at
// 0.3 and not at 0.30000000000000004.
type quantity struct {
	amount *big.Rat
	unit   string
}

// maxDecimals bounds the digits on either side of a quantity's point.
const maxDecimals = 18

var quantityPattern = regexp.MustCompile(`^([-+]?(?:\d+(?:\.\d+)?|\.\d+)) ?([A-Za-zµμ%]*(?:/s)?)$`)

func parseQuantity(text string) (quantity, bool) {
	match := quantityPattern.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return quantity{}, false
	}
	if whole, fraction, _ := strings.Cut(match[1], "."); max(len(whole), len(fraction)) > maxDecimals {
		return quantity{}, false
	}
	amount, ok := new(big.Rat).SetString(match[1])
	return quantity{amount, match[2]}, ok
}

// normal puts q in the base unit of its kind, so that it can be set against
// another. Zero is the same in every unit.
func (q quantity) normal() quantity {
	if q.amount.Sign() == 0 {
		return quantity{q.amount, ""}
	}
	size, base := unitSize(q.unit)
	return quantity{new(big.Rat).Mul(q.amount, size), base}
}

// unitSize gives how many of its kind's base unit one unit holds.
func unitSize(unit string) (size *big.Rat, base string) {
	if unit != "" {
		if d, err := units.ParseDuration("1"+unit, 0); err == nil {
			return big.NewRat(d.Nanoseconds(), 1), "ns"
		}
		if rate, err := units.ParseBitRate("1" + unit); err == nil {
			return big.NewRat(rate, 1), "bit"
		}
		if bytes, err := units.ParseSize("1" + unit); err == nil {
			return big.NewRat(bytes, 1), "B"
		}
	}
	return big.NewRat(1, 1), strings.TrimSuffix(strings.ToLower(unit), "s")
}

func (q quantity) value() finding.Value {
	digits := strings.TrimSuffix(strings.TrimRight(q.amount.FloatString(maxDecimals), "0"), ".")
	if strings.HasPrefix(q.unit, "tick") {
		digits += " "
	}
	return finding.Value(digits + q.unit)
}

var errTooManyValues = errors.New("there are too many values, as " + runLimit + ": use a larger step")

// expand turns A..B/STEP into its values, and leaves any other item as it is.
// In a list, "20ms..80ms" is one value: a range from which each bot draws.
func expand(item string, alone bool) ([]finding.Value, error) {
	fromText, rest, isRange := strings.Cut(item, "..")
	from, numeric := parseQuantity(fromText)
	if !isRange || !numeric {
		return []finding.Value{finding.Value(item)}, nil
	}
	// The slash of a unit such as Mbit/s does not begin the step.
	const perSecond = "\x00"
	toText, stepText, stepped := strings.Cut(strings.ReplaceAll(rest, "/s", perSecond), "/")
	if !stepped {
		stepText = "1"
	}
	to, toOK := parseQuantity(strings.ReplaceAll(toText, perSecond, "/s"))
	step, stepOK := parseQuantity(strings.ReplaceAll(stepText, perSecond, "/s"))
	switch {
	case !toOK || !stepOK:
		return nil, fmt.Errorf("cannot read the range %s: write A..B/STEP, as in 1%%..5%%/0.5%%", units.Quote(item))
	case stepped, from.unit == "" && to.unit == "" && from.amount.IsInt() && to.amount.IsInt():
		return walk(from, to, step)
	case alone:
		return nil, fmt.Errorf("the range needs a step: write %s/STEP", item)
	}
	return []finding.Value{finding.Value(item)}, nil
}

func walk(from, to, step quantity) ([]finding.Value, error) {
	if err := shareUnit(&step, &from, &to); err != nil {
		return nil, err
	}
	if step.amount.Sign() <= 0 {
		return nil, errors.New("the step must be above 0")
	}
	steps := new(big.Rat).Sub(to.amount, from.amount)
	if steps.Sign() < 0 {
		return nil, errors.New("the range runs backwards: put the smaller end first")
	}
	if steps.Quo(steps, step.amount).Cmp(big.NewRat(MaxRuns, 1)) >= 0 {
		return nil, errTooManyValues
	}
	var values []finding.Value
	for ; from.amount.Cmp(to.amount) <= 0; from.amount.Add(from.amount, step.amount) {
		values = append(values, from.value())
	}
	return values, nil
}

// shareUnit converts the quantities to the smallest unit among them. One that
// has no unit borrows it, unless there are two to choose from.
func shareUnit(quantities ...*quantity) error {
	var (
		unit, base  string
		smallest    *big.Rat
		mixed, bare bool
	)
	for _, q := range quantities {
		if q.unit == "" {
			bare = bare || q.amount.Sign() != 0
			continue
		}
		size, kind := unitSize(q.unit)
		if smallest != nil && kind != base {
			return fmt.Errorf("the range mixes %s and %s: use one unit", unit, q.unit)
		}
		mixed = mixed || smallest != nil && size.Cmp(smallest) != 0
		if smallest == nil || size.Cmp(smallest) < 0 {
			unit, base, smallest = q.unit, kind, size
		}
	}
	if mixed && bare {
		return errors.New("the range has two units, so give each of its three numbers one")
	}
	for _, q := range quantities {
		if q.unit != "" {
			size, _ := unitSize(q.unit)
			q.amount.Mul(q.amount, size.Quo(size, smallest))
		}
		q.unit = unit
	}
	return nil
}

// extremes gives the places of an axis's least and greatest values. It fails
// for values that have no order, such as names.
func extremes(values []finding.Value) (least, greatest int, ok bool) {
	amounts := make([]*big.Rat, len(values))
	kinds := map[string]bool{}
	for i, value := range values {
		q, numeric := parseQuantity(string(value))
		if !numeric {
			return 0, 0, false
		}
		q = q.normal()
		if amounts[i] = q.amount; q.amount.Sign() != 0 {
			kinds[q.unit] = true
		}
		if q.amount.Cmp(amounts[least]) < 0 {
			least = i
		}
		if q.amount.Cmp(amounts[greatest]) > 0 {
			greatest = i
		}
	}
	return least, greatest, len(kinds) == 1 && least != greatest
}
