package recording

import (
	"cmp"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// inSequence puts the rows' probes and times in the order of their numbers, with a lost
// probe for each number that has no row.
func (t *table) inSequence(r *Recording, probes []probe) ([]probe, error) {
	numbers, err := t.sequenceNumbers()
	if err != nil {
		return nil, err
	}
	rows := make([]int, len(numbers))
	for i := range rows {
		rows[i] = i
	}
	if trend(numbers) < 0 {
		slices.Reverse(rows)
		r.note("the newest row is first, so the rows are replayed from the bottom")
	}
	places := unwrap(numbers, rows)
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(places[a], places[b]) })

	var missing, steady, skips int64
	for i := 1; i < len(rows); i++ {
		if step := places[rows[i]] - places[rows[i-1]]; step == 1 {
			steady++
		} else if step > 1 {
			missing, skips = missing+step-1, skips+1
		}
	}
	switch {
	case missing == 0:
	case skips > steady:
		missing = 0
		r.warn("column %s mostly rises by more than 1, so its rows are taken for a sample and its gaps are not loss; if they are, set loss", t.describe(t.seqAt))
	case missing > maxProbes:
		return nil, errTooManyProbes
	default:
		r.note("column %s skips %s, each taken as a lost probe", t.describe(t.seqAt), units.Plural(int(missing), "number"))
	}

	var ordered []probe
	var times []cell
	for i, row := range rows {
		gap := 0
		if i > 0 && missing > 0 {
			gap = int(max(places[row]-places[rows[i-1]]-1, 0))
		}
		ordered = append(append(ordered, slices.Repeat([]probe{lostProbe}, gap)...), probes[row])
		if t.times != nil {
			times = append(append(times, make([]cell, gap)...), t.times[row])
		}
	}
	t.times = times
	return ordered, nil
}

// noNumber is the sequence number of a row that has none.
const noNumber = -1

var zeroDecimals = regexp.MustCompile(`[.,]0+$`)

func (t *table) sequenceNumbers() ([]int64, error) {
	const most = 1 << 53
	// A mark is that of decimals if only zeros ever follow it, as in 12.0, and otherwise that of thousands.
	hasThousands := slices.ContainsFunc(t.seqs, func(c cell) bool { return groupedNumber.MatchString(c.text) && !zeroDecimals.MatchString(c.text) })
	numbers := make([]int64, len(t.seqs))
	for i, c := range t.seqs {
		digits, _ := splitNumber(c.text)
		if !hasThousands || len(zeroDecimals.FindString(digits)) != len(".000") {
			digits = zeroDecimals.ReplaceAllString(digits, "")
		}
		value, err := parseDecimal(digits)
		if groupedNumber.MatchString(digits) {
			value, err = parseDigits(strings.ReplaceAll(digits, ".", ","), '.'), nil
		}
		switch {
		case marksLoss(c.text):
			numbers[i] = noNumber
		case err != nil || value != math.Trunc(value) || value < 0 || value > most:
			return nil, atLine(c.line, "expected a whole number in column %s, not %s: mend the row, or rename the column", t.describe(t.seqAt), units.Quote(c.text))
		default:
			numbers[i] = int64(value)
		}
	}
	return numbers, nil
}

// trend is above 0 if most steps rise, and below 0 if most fall.
func trend[T cmp.Ordered](values []T) (sum int) {
	for i := 1; i < len(values); i++ {
		sum += cmp.Compare(values[i], values[i-1])
	}
	return sum
}

// unwrap gives each of the rows a place on one line of numbers. A number that goes back is
// that of a late or repeated row if it is near, and otherwise it has wrapped or started again.
func unwrap(numbers []int64, rows []int) []int64 {
	const late = 64
	places := make([]int64, len(numbers))
	var first, highest, offset int64 = noNumber, noNumber, 0
	// lap is what the last wrap has added to offset.
	var lap int64
	for i, row := range rows {
		n := numbers[row]
		// goesOn reports whether one of the next rows goes on from where the numbers were.
		goesOn := func(next int) bool {
			return slices.ContainsFunc(rows[i+1:min(i+1+next, len(rows))], func(row int) bool { return numbers[row] > highest })
		}
		switch size := int64(1) << bits.Len64(uint64(highest)); {
		case n == noNumber:
			n = highest + 1
		case first == noNumber:
			first = n
		case lap > 0 && n > highest && lap-n+highest <= late:
			n -= lap // late, from before the wrap
		case slices.Contains(counterSizes, size) && size-highest+n <= min(size/16, 1024):
			offset, lap, first, highest = offset+size, size, n, n
		case n >= highest, goesOn(1), n != first && (highest-n <= late || goesOn(late)):
		default:
			offset, lap, first, highest = offset+highest+1-n, 0, n, n
		}
		places[row], highest = offset+n, max(highest, n)
	}
	return places
}

// counterSizes are where counters wrap.
var counterSizes = []int64{1 << 8, 1 << 15, 1 << 16, 1 << 31, 1 << 32}
