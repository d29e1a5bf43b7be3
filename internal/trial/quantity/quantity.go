// Package quantity does sums on the values of any profile key, whatever their unit.
package quantity

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A Quantity is an exact number with its unit, so that 0.1..0.3/0.1 ends at
// 0.3 and not at 0.30000000000000004.
type Quantity struct {
	Amount *big.Rat
	Unit   string
}

// maxDecimals bounds the digits on either side of a quantity's point.
const maxDecimals = 18

var pattern = regexp.MustCompile(`^([-+]?(?:\d+(?:\.\d+)?|\.\d+)) ?([A-Za-zµμ%]*(?:/s)?)$`)

// Parse reads a number and the unit after it, if there is one.
func Parse(text string) (Quantity, bool) {
	match := pattern.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return Quantity{}, false
	}
	if whole, fraction, _ := strings.Cut(match[1], "."); max(len(whole), len(fraction)) > maxDecimals {
		return Quantity{}, false
	}
	amount, ok := new(big.Rat).SetString(match[1])
	return Quantity{amount, match[2]}, ok
}

// Normal puts q in the base unit of its kind, so that it can be set against
// another. Zero is the same in every unit.
func (q Quantity) Normal() Quantity {
	if q.Amount.Sign() == 0 {
		return Quantity{q.Amount, ""}
	}
	size, base := unitSize(q.Unit)
	return Quantity{new(big.Rat).Mul(q.Amount, size), base}
}

// In gives q as a number of another unit of its kind.
func (q Quantity) In(unit string) float64 {
	size, _ := unitSize(unit)
	amount, _ := size.Quo(q.Normal().Amount, size).Float64()
	return amount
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

// String writes q as a profile takes it.
func (q Quantity) String() string {
	digits := strings.TrimSuffix(strings.TrimRight(q.Amount.FloatString(maxDecimals), "0"), ".")
	if strings.HasPrefix(q.Unit, "tick") {
		digits += " "
	}
	return digits + q.Unit
}

// ShareUnit converts the quantities to the smallest unit among them. One that
// has no unit borrows it, unless there are two to choose from.
func ShareUnit(quantities ...*Quantity) error {
	var (
		unit, base  string
		smallest    *big.Rat
		mixed, bare bool
	)
	for _, q := range quantities {
		if q.Unit == "" {
			bare = bare || q.Amount.Sign() != 0
			continue
		}
		size, kind := unitSize(q.Unit)
		if smallest != nil && kind != base {
			return fmt.Errorf("the range mixes %s and %s: use one unit", unit, q.Unit)
		}
		mixed = mixed || smallest != nil && size.Cmp(smallest) != 0
		if smallest == nil || size.Cmp(smallest) < 0 {
			unit, base, smallest = q.Unit, kind, size
		}
	}
	if mixed && bare {
		return errors.New("the range has two units, so give each of its three numbers one")
	}
	for _, q := range quantities {
		if q.Unit != "" {
			size, _ := unitSize(q.Unit)
			q.Amount.Mul(q.Amount, size.Quo(size, smallest))
		}
		q.Unit = unit
	}
	return nil
}
