package tune

import (
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
	"github.com/loadbot-project/loadbot/internal/trial/quantity"
)

// identity is equal for two spellings of one amount, such as 1s and 1000ms.
func identity(v finding.Value) string {
	if q, ok := quantity.Parse(string(v)); ok {
		q = q.Normal()
		return q.Amount.RatString() + " " + q.Unit
	}
	return string(v)
}

var errTooManyValues = errors.New("there are too many values, as " + runLimit + ": use a larger step")

// expand turns A..B/STEP into its values, and leaves any other item as it is.
// In a list, "20ms..80ms" is one value: a range from which each bot draws.
func expand(item string, alone bool) ([]finding.Value, error) {
	fromText, rest, isRange := strings.Cut(item, "..")
	from, numeric := quantity.Parse(fromText)
	if !isRange || !numeric {
		return []finding.Value{finding.Value(item)}, nil
	}
	// The slash of a unit such as Mbit/s does not begin the step.
	const perSecond = "\x00"
	toText, stepText, stepped := strings.Cut(strings.ReplaceAll(rest, "/s", perSecond), "/")
	if !stepped {
		stepText = "1"
	}
	to, toOK := quantity.Parse(strings.ReplaceAll(toText, perSecond, "/s"))
	step, stepOK := quantity.Parse(strings.ReplaceAll(stepText, perSecond, "/s"))
	switch {
	case !toOK || !stepOK:
		return nil, fmt.Errorf("cannot read the range %s: write A..B/STEP, as in 1%%..5%%/0.5%%", units.Quote(item))
	case stepped, from.Unit == "" && to.Unit == "" && from.Amount.IsInt() && to.Amount.IsInt():
		return walk(from, to, step)
	case alone:
		return nil, fmt.Errorf("the range needs a step: write %s/STEP", item)
	}
	return []finding.Value{finding.Value(item)}, nil
}

func walk(from, to, step quantity.Quantity) ([]finding.Value, error) {
	if err := quantity.ShareUnit(&step, &from, &to); err != nil {
		return nil, err
	}
	if step.Amount.Sign() <= 0 {
		return nil, errors.New("the step must be above 0")
	}
	steps := new(big.Rat).Sub(to.Amount, from.Amount)
	if steps.Sign() < 0 {
		return nil, errors.New("the range runs backwards: put the smaller end first")
	}
	if steps.Quo(steps, step.Amount).Cmp(big.NewRat(maxRuns, 1)) >= 0 {
		return nil, errTooManyValues
	}
	var values []finding.Value
	for ; from.Amount.Cmp(to.Amount) <= 0; from.Amount.Add(from.Amount, step.Amount) {
		values = append(values, finding.Value(from.String()))
	}
	return values, nil
}

// extremes gives the places of an axis's least and greatest values. It fails
// for values that have no order, such as names.
func extremes(values []finding.Value) (least, greatest int, ok bool) {
	amounts := make([]*big.Rat, len(values))
	kinds := map[string]bool{}
	for i, value := range values {
		q, numeric := quantity.Parse(string(value))
		if !numeric {
			return 0, 0, false
		}
		q = q.Normal()
		amounts[i] = q.Amount
		if q.Amount.Sign() != 0 {
			kinds[q.Unit] = true
		}
		if q.Amount.Cmp(amounts[least]) < 0 {
			least = i
		}
		if q.Amount.Cmp(amounts[greatest]) > 0 {
			greatest = i
		}
	}
	return least, greatest, len(kinds) == 1 && least != greatest
}
