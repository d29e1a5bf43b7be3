package recording

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// totalWords begin the rows that a spreadsheet adds under its data.
var totalWords = []string{"total", "totals", "grandtotal", "subtotal", "sum", "count", "average", "avg", "mean", "median", "min", "minimum", "max", "maximum", "stdev", "summe", "mittelwert"}

// A table holds the columns that matter, each with a cell for every probe.
type table struct {
	*layout
	rttAt, timeAt, seqAt int
	rtts                 cellList
	times, seqs          []cell
}

func (r *Recording) parseTable(text string, options Options) error {
	l, err := findLayout(text, options)
	if err != nil {
		return err
	}
	rtt, guessed, err := l.rttColumn(options.Column)
	if err != nil {
		return err
	}
	t := &table{layout: l, rttAt: rtt, timeAt: l.timeColumn(rtt), seqAt: l.sequenceColumn(rtt)}
	t.rtts.index = map[string]uint32{}
	if guessed {
		r.warn("no column is named as round trips, so column %s is taken for them; if that is wrong, set column", l.describe(rtt))
	}
	if err := t.collect(r, text); err != nil {
		return err
	}
	probes, err := t.readRoundTrips(r, options.Unit)
	if err != nil {
		return err
	}
	if t.timeAt != noColumn {
		t.readTimes(r, probes, options.Interval)
	}
	if probes, err = t.fillGaps(r, probes); err != nil {
		return err
	}
	if err := r.fromProbes(probes, options.Interval); err != nil {
		return err
	}
	if r.Figures.Replies == r.Figures.Sent && t.seqAt == noColumn {
		r.note("no row is marked as lost, so nothing is lost; if lost probes have no row, set loss")
	}
	return nil
}

// collect reads the rows. Words under the last round trip are a footnote, but
// among the round trips they are an error.
func (t *table) collect(r *Recording, text string) error {
	var stray *cell
	leftOut, width := 0, cmp.Or(len(t.header), t.width)
	for row := range rows(text, t.separator) {
		if row.err != nil {
			return row.err
		}
		if row.line < t.firstLine || row.comment || slices.Equal(row.cells, t.header) {
			continue
		}
		rtt := row.cell(t.rttAt)
		if slices.ContainsFunc(row.cells, saysTimeOut) {
			rtt.text = ""
		}
		switch {
		case t.isTotal(row):
			leftOut++
			continue
		case !isNumber(rtt.text) && !marksLoss(rtt.text), t.separator == spaces && len(row.cells) > t.width && rtt.text != "":
			stray = cmp.Or(stray, &cell{strings.Join(row.cells, " "), row.line})
			leftOut++
			continue
		case rtt.text == "" && !t.namesProbe(row):
			leftOut++
			continue
		case stray != nil:
			return atLine(stray.line, "expected a round trip in column %s of %s: mend the row, or for a lost probe, write timeout", t.describe(t.rttAt), units.Quote(stray.text))
		case len(row.cells) > width && strings.Join(row.cells[width:], "") != "":
			return atLine(row.line, "the row has %d cells and the table %s, so its round trip is in doubt: name every column, and put any cell that has a %q in quotes",
				len(row.cells), count(width, "column"), t.separator)
		}
		t.rtts.add(rtt)
		if t.timeAt != noColumn {
			t.times = append(t.times, row.cell(t.timeAt))
		}
		if t.seqAt != noColumn {
			t.seqs = append(t.seqs, row.cell(t.seqAt))
		}
	}
	if leftOut > 0 {
		r.warn("left out %s of totals or remarks", count(leftOut, "row"))
	}
	return nil
}

func (t *table) isTotal(r row) bool {
	return slices.ContainsFunc(r.cells[:min(max(t.rttAt, 1), len(r.cells))], func(text string) bool {
		return text != "" && text[0] > '9' && slices.Contains(totalWords, units.Fold(strings.TrimRight(text, ":.")))
	})
}

// namesProbe tells the row of a lost probe from a remark, which has no number or time.
func (t *table) namesProbe(r row) bool {
	return slices.ContainsFunc(r.cells, func(text string) bool {
		return isNumber(text) || saysTimeOut(text) || isStamp(text)
	})
}

// usualMark is the decimal mark that goes with the table's separator.
func (t *table) usualMark() byte {
	if t.separator == ';' {
		return ','
	}
	return '.'
}

func (t *table) readRoundTrips(r *Recording, unit time.Duration) ([]probe, error) {
	cells := t.rtts.distinct
	mark, err := decimalMark(cells, t.usualMark())
	if err != nil {
		return nil, err
	}
	if mark == ',' && t.width == 1 && len(t.header) == 0 {
		r.warn("the commas are taken to mark decimals; if they part two columns, set column")
	}
	// A negative value is a lost probe, as some tools write one.
	values, own := make([]float64, len(cells)), make([]time.Duration, len(cells))
	for i, c := range cells {
		var digits string
		if digits, own[i] = splitNumber(c.text); digits == "" {
			values[i] = -1
		} else if values[i] = parseDigits(digits, mark); math.IsNaN(values[i]) {
			return nil, atLine(c.line, "%s does not mark decimals with %q, as the rest of its column does: write them all one way", units.Quote(c.text), mark)
		}
	}
	const enough = 10_000 // to tell what is typical
	var bare []float64
	zeros := 0
	for _, i := range t.rtts.rows {
		if values[i] == 0 {
			zeros++
		} else if own[i] == 0 && values[i] > 0 && len(bare) < enough {
			bare = append(bare, values[i])
		}
	}
	if zeros > 0 && len(bare) > 0 && median(bare) > 5 {
		r.warn("%s of 0 counted as answered; for a lost probe, write timeout", count(zeros, "round trip"))
	}
	if unit, err = t.chooseUnit(r, unit, bare); err != nil {
		return nil, err
	}
	probes := slices.Repeat([]probe{lostProbe}, len(t.rtts.rows))
	for row, i := range t.rtts.rows {
		rtt := values[i] * float64(cmp.Or(own[i], unit))
		if rtt > float64(maxRTT) {
			return nil, atLine(cells[i].line, "%s is over %s, too long for a round trip: check column and unit", units.Quote(cells[i].text), Round(maxRTT))
		}
		if values[i] >= 0 {
			probes[row].rtt = time.Duration(math.Round(rtt))
		}
	}
	return probes, nil
}

// chooseUnit settles the unit of the bare values, which are those above 0
// that have none of their own.
func (t *table) chooseUnit(r *Recording, given time.Duration, bare []float64) (time.Duration, error) {
	_, inHeader := parseName(t.name(t.rttAt))
	unit := cmp.Or(given, inHeader)
	if len(bare) == 0 {
		r.note("read as a table, with round trips in column %s", t.describe(t.rttAt))
		return unit, nil
	}
	if given != 0 && inHeader != 0 && given != inHeader {
		r.warn("the header says %s, but unit says %s, and unit is used", unitName(inHeader), unitName(given))
	}
	typical := median(bare)
	if rtt := typical * float64(inHeader); given == 0 && inHeader != 0 && (rtt < float64(100*time.Microsecond) || rtt > float64(5*time.Second)) {
		r.warn("the header says %s, so a typical round trip is %s%[1]s; if that is wrong, set unit", unitName(unit), units.FormatFloat(typical))
	}
	if unit == 0 {
		if other := "s"; typical < 1 || typical > 2000 {
			if typical > 1 {
				other = "us"
			}
			return 0, fmt.Errorf("the round trips have no unit, and a typical %s could be ms or %s: name it, as in {recording: FILE, unit: %[2]s}", units.FormatFloat(typical), other)
		}
		unit = time.Millisecond
		r.warn("the round trips have no unit, so they are taken as ms; to say which, write {recording: FILE, unit: ms}")
	}
	r.note("read as a table, with round trips in column %s, in %s", t.describe(t.rttAt), unitName(unit))
	return unit, nil
}

// fillGaps adds a lost probe for each sequence number that has no row. Numbers
// that mostly rise by more than 1 belong to a sample of the packets, not to loss.
func (t *table) fillGaps(r *Recording, probes []probe) ([]probe, error) {
	missing := make([]int64, len(t.seqs))
	var total int64
	steady := 0
	for i := 1; i < len(t.seqs); i++ {
		step := atoi(t.seqs[i].text) - atoi(t.seqs[i-1].text)
		if step < 0 || step > maxProbes {
			return probes, nil
		}
		missing[i] = max(step-1, 0)
		total += missing[i]
		if step == 1 {
			steady++
		}
	}
	if total == 0 || 2*steady < len(t.seqs)-1 {
		return probes, nil
	}
	if total > maxProbes {
		return nil, errTooManyProbes
	}
	r.note("column %s skips %s, each taken as a lost probe", t.describe(t.seqAt), count(int(total), "number"))
	var filled []probe
	for i, p := range probes {
		filled = append(append(filled, slices.Repeat([]probe{lostProbe}, int(missing[i]))...), p)
	}
	return filled, nil
}
