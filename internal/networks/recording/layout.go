package recording

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

const noColumn = -1

// A layout is where a table keeps what.
type layout struct {
	separator rune
	// header is empty if there is none.
	header []string
	// data is a sample of the rows under the header.
	data  []row
	width int
	// firstLine is that of the first row under the header.
	firstLine int
	// above counts the rows over the header, comments aside.
	above int
}

func findLayout(text string, options Options) (*layout, error) {
	separator, err := findSeparator(text, options)
	if err != nil {
		return nil, err
	}
	var top []row
	for r := range rows(text, separator) {
		if r.err != nil {
			return nil, r.err
		}
		r.cells = slices.Clone(r.cells)
		top = append(top, r)
		if len(top) == sampleLines {
			break
		}
	}
	if len(top) == 0 {
		return nil, errors.New(`the file is empty: "loadbot list formats" shows what can be read`)
	}
	l := &layout{separator: separator, width: usualWidth(top)}
	if !l.findData(top, options.Column) {
		return nil, errNoFormat
	}
	return l, nil
}

// usualWidth is the commonest number of cells in the rows that have numbers.
// A title is above them, so a tie goes to the later row.
func usualWidth(top []row) int {
	seen, usual := map[int]int{}, 0
	for _, r := range top {
		width := len(r.cells)
		if !r.comment && slices.ContainsFunc(r.cells, isNumber) {
			seen[width]++
			if seen[width] >= seen[usual] {
				usual = width
			}
		}
	}
	return usual
}

func (l *layout) isData(r row) bool {
	if r.comment || len(r.cells) > max(l.width, 1) && l.separator == spaces {
		return false
	}
	// A header may have a column called "lost".
	return slices.ContainsFunc(r.cells, isNumber) || slices.ContainsFunc(r.cells, saysTimeOut) && !slices.ContainsFunc(r.cells, namesRoundTrips) ||
		len(r.cells) == 1 && marksLoss(r.cells[0]) || len(r.cells) == l.width && slices.ContainsFunc(r.cells, isTime)
}

// findData parts the rows from the header and whatever is above it. Titles
// and settings may have numbers too, so of the rows of words that have data
// under them, the header is the one that fills the most columns.
func (l *layout) findData(top []row, column string) bool {
	start := slices.IndexFunc(top, l.isData)
	if start < 0 {
		return false
	}
	l.width = cmp.Or(l.width, len(top[start].cells)) // every probe was lost
	best := 0
	for i := 1; i < len(top); i++ {
		names := top[i-1].cells
		if l.width == 1 && l.separator == spaces {
			names = []string{strings.Join(names, " ")}
		}
		if l.isData(top[i-1]) || !l.isData(top[i]) || l.separator == spaces && len(names) != l.width {
			continue
		}
		score := 2 * len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" }))
		switch {
		case slices.ContainsFunc(names, func(name string) bool { return hasWord(name, rttWords) || column != "" && isCalled(name, column) }):
			score++
		case i > start:
			continue // a remark among the rows
		}
		if score > best && (score > 3 || l.width == 1 || len(names) >= l.width && names[0] == "") {
			best, l.header, start = score, names, i
		}
	}
	l.firstLine = top[start].line
	if start >= 2 && !slices.ContainsFunc(l.header, namesRoundTrips) {
		l.lookHigher(top[start-2], top[start-1])
	}
	for _, r := range top[:max(start-1, 0)] {
		if !r.comment {
			l.above++
		}
	}
	first := top[start].line
	l.data = slices.DeleteFunc(top[start:], func(r row) bool { return !l.isData(r) || r.line > first && namesTotal(r.cells[0]) })
	return true
}

func namesRoundTrips(name string) bool { return hasWord(name, rttWords) }

// lookHigher finds a header that is parted from the data by a row of units or dashes, or
// by a first probe whose number is damaged.
func (l *layout) lookHigher(names, between row) {
	at := slices.IndexFunc(names.cells, namesRoundTrips)
	if at < 0 || len(names.cells) != l.width || slices.Contains(names.cells, "") || between.comment {
		return
	}
	under := between.cell(at).text
	if words, unit := parseName(under); len(words) == 0 && (unit != 0 || strings.HasPrefix(under, "-")) {
		l.header = names.cells
		for i := range l.header {
			l.header[i] = strings.TrimSpace(l.header[i] + " " + strings.Trim(between.cell(i).text, "-"))
		}
	} else if isWord(names.cells[at], rttWords) && (strings.ContainsFunc(strings.Join(between.cells, ""), unicode.IsDigit) || spreadsheetError.MatchString(under)) {
		l.header, l.firstLine = names.cells, between.line
	}
}

var wordStart = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)

// parseName parts a column's name, such as "roundTrip (ms)", into words and a unit.
func parseName(name string) (words []string, unit time.Duration) {
	name = strings.ToLower(wordStart.ReplaceAllString(name, "$1 $2"))
	all := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range all {
		// Within a name, these are more often a region and a possessive.
		if u := timeUnits[word]; u != 0 && (i == len(all)-1 || word != "us" && word != "s") {
			unit = u
		} else if word != "in" {
			words = append(words, word)
		}
	}
	return words, unit
}

// isWord reports whether a name is one of the words, apart from its unit.
func isWord(name string, known []string) bool {
	words, _ := parseName(name)
	return slices.Contains(known, strings.Join(words, ""))
}

func hasWord(name string, known []string) bool {
	words, _ := parseName(name)
	for i, word := range words {
		if slices.Contains(known, word) || i > 0 && slices.Contains(known, words[i-1]+word) {
			return true
		}
	}
	return false
}

func isCalled(name, wanted string) bool {
	return units.Fold(name) == units.Fold(wanted) || isWord(name, []string{units.Fold(wanted)})
}

func (l *layout) name(column int) string { return row{cells: l.header}.cell(column).text }

// describe names a column for the user.
func (l *layout) describe(column int) string {
	if name := l.name(column); name != "" {
		return fmt.Sprintf("%d (%s)", column+1, units.Quote(name))
	}
	return strconv.Itoa(column + 1)
}

func (l *layout) list(columns []int) string {
	const most = 12
	var names []string
	for _, column := range columns[:min(len(columns), most)] {
		names = append(names, l.describe(column))
	}
	return units.Or(names)
}

// columns lists those of the candidates that pass the test.
func columns(candidates []int, test func(column int) bool) []int {
	return slices.DeleteFunc(slices.Clone(candidates), func(column int) bool { return !test(column) })
}

func (l *layout) all() []int {
	const most = 1000
	all := make([]int, min(max(l.width, len(l.header)), most))
	for i := range all {
		all[i] = i
	}
	return all
}

// holdsNumbers reports whether a column is mostly numbers and lost probes.
func (l *layout) holdsNumbers(column int) bool {
	fitting, empty := 0, 0
	for _, r := range l.data {
		if text := r.cell(column).text; text == "" {
			empty++
		} else if isNumber(text) || marksLoss(text) {
			fitting++
		}
	}
	return 2*fitting > len(l.data)-empty || empty == len(l.data) && isWord(l.name(column), rttWords)
}

// counts reports whether a column rises, or falls, as a row's number or time does.
// One step in ten may go the other way, as rows are swapped and numbers wrap.
func (l *layout) counts(column int) bool {
	var values []float64
	for _, r := range l.data {
		if digits, _ := splitNumber(r.cell(column).text); digits != "" {
			values = append(values, atof(digits))
		}
	}
	changes := len(slices.Compact(slices.Clone(values))) - 1
	return changes > 0 && 10*max(trend(values), -trend(values)) >= 8*changes
}

func (l *layout) varies(column int) bool {
	return slices.ContainsFunc(l.data, func(r row) bool { return r.cell(column).text != l.data[0].cell(column).text })
}
