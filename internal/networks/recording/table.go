package recording

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// totalWords begin the rows that a spreadsheet adds under its data.
var totalWords = []string{"total", "totals", "grandtotal", "subtotal", "sum", "count", "average", "avg", "mean", "median", "min", "minimum", "max", "maximum", "stdev", "summe", "mittelwert"}

// A table holds the columns that matter, each with a cell for every probe.
type table struct {
	*layout
	rttAt, timeAt, seqAt, hostAt int
	outcome                      *outcome
	rtts                         cellList
	times, seqs                  []cell
	// remarks counts the rows that are no probes.
	remarks int
}

func (r *Recording) readTable(in *input) error {
	t, guessed, err := newTable(in)
	if err != nil {
		return err
	}
	if guessed {
		r.warn("no column is named as round trips, so column %s is taken for them; if that is wrong, set column", t.describe(t.rttAt))
	}
	ours, err := t.rowsOfHost(in)
	if err != nil {
		return err
	}
	err = t.collect(ours)
	if in.Column == "" && in.Format == "" && !t.isMostOfFile() {
		return cmp.Or(t.ifNamed(err), errNoFormat)
	} else if err != nil {
		return err
	}
	if t.remarks > 0 {
		r.warn("left out %s of totals or remarks", units.Plural(t.remarks, "row"))
	}
	probes, err := t.readRoundTrips(r, in.Unit)
	if err != nil {
		return err
	}
	if t.seqAt != noColumn {
		if probes, err = t.inSequence(r, probes); err != nil {
			return err
		}
	}
	if t.timeAt != noColumn {
		t.readTimes(r, probes, in.Interval)
	}
	ownLoss, err := t.outcome.conclude(r)
	if err != nil {
		return err
	}
	if err := r.fromProbes(series{probes: probes, interval: in.Interval, ownLoss: ownLoss}); err != nil {
		return err
	}
	if r.Figures.Replies == r.Figures.Sent && t.seqAt == noColumn && !t.outcome.isTold() {
		r.note("no row is marked as lost, so nothing is lost; if lost probes have no row, set loss")
	}
	return nil
}

func newTable(in *input) (t *table, guessed bool, err error) {
	if start := strings.TrimSpace(in.saved); (strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[")) && json.Valid([]byte(start)) {
		return nil, false, errors.New("it is JSON, but not that of irtt or mtr: save its round trips as a table, with a column named rtt_ms")
	}
	l, err := findLayout(in.saved, in.Options)
	if err != nil {
		return nil, false, err
	}
	if in.Column == "" && in.Host != "" && slices.Contains(l.header, in.Host) { // a column for each host
		in.Column, in.Host = in.Host, ""
	}
	rtt, guessed, err := l.rttColumn(in)
	if err != nil {
		return nil, false, err
	}
	t = &table{layout: l, rttAt: rtt, timeAt: l.timeColumn(rtt), seqAt: l.sequenceColumn(rtt), hostAt: l.hostColumn(rtt), outcome: newOutcome(l, rtt)}
	// A unit such as µs would be misread in a local code page.
	if !utf8.ValidString(l.name(rtt)) || t.timeAt != noColumn && !utf8.ValidString(l.name(t.timeAt)) {
		return nil, false, errors.New("its header is not UTF-8 text: save it as UTF-8")
	}
	t.rtts.index = map[string]uint32{}
	return t, guessed, nil
}

// isMostOfFile tells a table from a few numbers in some other text. Less is asked of one that names its round trips.
func (t *table) isMostOfFile() bool {
	const titles, preamble = 4, 30
	probes, others := len(t.rtts.rows), t.above+t.remarks
	if t.isNamedRTT(t.rttAt) {
		return others <= max(preamble, probes)
	}
	return others <= max(titles, probes/10) && (probes > 1 || t.hasUnit(t.rttAt))
}

// ifNamed keeps a fault in a row only if the file claims to have round trips.
func (t *table) ifNamed(err error) error {
	if t.isNamedRTT(t.rttAt) {
		return err
	}
	return nil
}

// body yields the rows under the header.
func (t *table) body(text string, keep func(row) bool) iter.Seq[row] {
	return func(yield func(row) bool) {
		for r := range rows(text, t.separator) {
			if (r.err != nil || r.line >= t.firstLine && !r.comment && !slices.Equal(r.cells, t.header) && keep(r)) && !yield(r) {
				return
			}
		}
	}
}

// rowsOfHost yields the rows of the chosen host, and those that name none.
func (t *table) rowsOfHost(in *input) (iter.Seq[row], error) {
	var hosts hostList
	if t.hostAt != noColumn {
		isProbe := func(r row) bool {
			rtt := r.cell(t.rttAt).text
			return r.cell(t.hostAt).text != "" && !t.isTotal(r) && (isNumber(rtt) || marksLoss(rtt) && t.namesProbe(r) || t.outcome.failed(r))
		}
		for r := range t.body(in.saved, isProbe) {
			if r.err == nil {
				hosts.add(r.cell(t.hostAt).text)
			}
		}
	}
	chosen, err := hosts.choose(in.Host)
	return t.body(in.saved, func(r row) bool {
		if chosen == "" {
			return true
		}
		name := r.cell(t.hostAt).text
		return name == "" || strings.EqualFold(name, chosen) || t.isTotal(r)
	}), err
}

// collect reads the rows. Words under the last round trip are a footnote, but
// among the round trips they are an error.
func (t *table) collect(rows iter.Seq[row]) error {
	var stray *cell
	width := cmp.Or(len(t.header), t.width)
	for row := range rows {
		if row.err != nil {
			return row.err
		}
		rtt := row.cell(t.rttAt)
		if slices.ContainsFunc(row.cells, saysTimeOut) || t.outcome.failed(row) {
			rtt.text = ""
		}
		switch {
		case t.isTotal(row):
			t.remarks++
			continue
		case !isNumber(rtt.text) && !marksLoss(rtt.text), t.separator == spaces && len(row.cells) > t.width && rtt.text != "":
			stray = cmp.Or(stray, &cell{strings.Join(row.cells, " "), row.line})
			t.remarks++
			continue
		case rtt.text == "" && !t.namesProbe(row):
			t.remarks++
			continue
		case stray != nil:
			return atLine(stray.line, "expected a round trip in column %s of %s: mend the row, or for a lost probe, write timeout", t.describe(t.rttAt), units.Quote(stray.text))
		case len(row.cells) > width && strings.Join(row.cells[width:], "") != "":
			return atLine(row.line, "the row has %d cells and the table %s, so its round trip is in doubt: name every column, and put any cell that has a %q in quotes",
				len(row.cells), units.Plural(width, "column"), t.separator)
		}
		t.rtts.add(rtt)
		if isNumber(rtt.text) && rtt.text[0] != '-' {
			if err := t.outcome.add(row); err != nil {
				return err
			}
		}
		if t.timeAt != noColumn {
			t.times = append(t.times, row.cell(t.timeAt))
		}
		if t.seqAt != noColumn {
			t.seqs = append(t.seqs, row.cell(t.seqAt))
		}
	}
	return nil
}

func (t *table) isTotal(r row) bool {
	return slices.ContainsFunc(r.cells[:min(max(t.rttAt, 1), len(r.cells))], namesTotal)
}

func namesTotal(text string) bool {
	return text != "" && text[0] > '9' && slices.Contains(totalWords, units.Fold(strings.TrimRight(text, ":.")))
}

// namesProbe tells the row of a lost probe from a remark, which has no number or time.
func (t *table) namesProbe(r row) bool {
	return slices.ContainsFunc(r.cells, func(text string) bool {
		return isNumber(text) || saysTimeOut(text) || isTime(text)
	}) || t.outcome.failed(r)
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
		digits, own[i] = splitNumber(c.text)
		if digits == "" {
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
		r.warn("%s of 0 counted as answered; for a lost probe, write timeout", units.Plural(zeros, "round trip"))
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
		other := "s"
		if typical < 1 || typical > 2000 {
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
