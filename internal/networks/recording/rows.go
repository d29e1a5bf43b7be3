package recording

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// sampleLines is how much of a table's start decides its layout.
const sampleLines = 200

// Besides a character, what parts a table's cells may be one of these.
const (
	spaces     = ' '
	wideSpaces = '_' // two or more, so that names may have single ones
)

// A row is a line of a table that is not empty.
type row struct {
	// cells is trimmed, and valid only until the next row.
	cells []string
	line  int
	// comment is true if the line began with "#", which has been taken off.
	comment bool
	err     error
}

func (r row) cell(column int) cell {
	if column >= len(r.cells) {
		return cell{line: r.line}
	}
	return cell{r.cells[column], r.line}
}

func sample(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		line = strings.Trim(line, " \n")
		if strings.TrimSpace(line) != "" {
			lines = append(lines, line)
			if len(lines) == sampleLines {
				break
			}
		}
	}
	return lines
}

var (
	quoted = regexp.MustCompile(`"[^"]*"`)
	// separatingComma is one that cannot be a decimal comma, or else would leave a line with only a time.
	separatingComma = regexp.MustCompile(`(^|\D),|,(\D|$)|[,.]\d+,|,\d+[.:/-]|^([\d./-]{8,10}[ T])?\d+:\d\d:\d\d,\d+$`)
	twoNumbers      = regexp.MustCompile(`^[\d.]+,[\d.]+$`)
)

// findSeparator works out what parts the cells, from the lines with digits.
func findSeparator(text string, options Options) (rune, error) {
	lines := sample(text)
	if len(lines) > 0 && len(lines[0]) == len("sep=;") && strings.HasPrefix(lines[0], "sep=") && strings.Contains(",;|\t", lines[0][4:]) {
		return rune(lines[0][4]), nil
	}
	var data []string
	header := ""
	for _, line := range lines {
		if hasNumber(line) {
			data = append(data, quoted.ReplaceAllString(line, "q"))
		} else if len(data) < len(lines)/2 && !marksLoss(line) {
			header = line
		}
	}
	share := func(matches func(string) bool) float64 {
		return float64(len(slices.DeleteFunc(slices.Clone(data), func(line string) bool { return !matches(line) }))) / float64(max(len(data), 1))
	}
	for _, separator := range "\t;|," {
		if share(func(line string) bool { return strings.ContainsRune(line, separator) }) <= 0.5 {
			continue
		}
		switch {
		case separator != ',', share(separatingComma.MatchString) > 0.5, strings.Contains(header, ","):
			return separator, nil
		case header != "" || share(twoNumbers.MatchString) < 1:
		case options.Column != "" || slices.ContainsFunc(data, func(line string) bool { return !isNumber(line) }):
			return separator, nil
		case len(data) > 1 && slices.IsSortedFunc(data, byFirstNumber):
			return 0, errors.New(`the comma in "` + data[0] + `" could mark decimals or part two columns: for columns, set column; for decimals, add a first line such as "rtt (ms)"`)
		}
	}
	if share(func(line string) bool { return slices.Equal(splitWide(line), splitSpaces(line)) }) > 0.5 && len(splitWide(header)) > 1 {
		return wideSpaces, nil
	}
	return spaces, nil
}

func byFirstNumber(a, b string) int {
	first := func(line string) int64 {
		digits, _ := cutDigits(line)
		return atoi(digits)
	}
	return cmp.Compare(first(a), first(b))
}

// hasNumber reports whether a line has a number that is not part of a word.
func hasNumber(line string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune("\t;|,\" ", r) }), isNumber)
}

// rows yields the rows of a table. A row with an error is the last.
func rows(text string, separator rune) iter.Seq[row] {
	return func(yield func(row) bool) {
		emit := func(cells []string, line int) bool {
			empty := true
			for i := range cells {
				cells[i] = strings.TrimSpace(cells[i])
				empty = empty && cells[i] == ""
			}
			if empty {
				return true
			}
			r := row{cells: cells, line: line}
			if first := cells[0]; strings.HasPrefix(first, "#") && !marksLoss(first) && !spreadsheetError.MatchString(first) {
				r.comment, cells[0] = true, strings.TrimLeft(first, "# ")
				if cells[0] == "" && len(cells) > 1 && (separator == spaces || separator == wideSpaces) {
					r.cells = cells[1:]
				}
			}
			return yield(r)
		}
		if separator == spaces || separator == wideSpaces {
			spacedRows(text, separator, emit)
		} else if err := separatedRows(text, separator, emit); err != nil {
			yield(row{err: err})
		}
	}
}

func separatedRows(text string, separator rune, emit func([]string, int) bool) error {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord = separator, -1
	reader.LazyQuotes, reader.ReuseRecord, reader.TrimLeadingSpace = true, true, separator != '\t'
	unbalanced := strings.Count(text, `"`)%2 == 1
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		line, _ := reader.FieldPos(0)
		if unbalanced && slices.ContainsFunc(cells, func(c string) bool { return strings.Contains(c, "\n") }) {
			return atLine(line, "a quotation mark is opened and never closed: close it, or take it out")
		}
		if !emit(cells, line) {
			return nil
		}
	}
}

func spacedRows(text string, separator rune, emit func([]string, int) bool) {
	split, number := splitSpaces, 0
	if separator == wideSpaces {
		split = splitWide
	}
	for line := range strings.Lines(text) {
		number++
		if !emit(split(strings.ReplaceAll(line, `"`, "")), number) {
			return
		}
	}
}

var wideSpace = regexp.MustCompile(` {2,}|\t`)

func splitWide(line string) []string { return wideSpace.Split(strings.TrimSpace(line), -1) }

// splitSpaces keeps a unit with the word before it, a time with its date,
// and the words of a time-out together.
func splitSpaces(line string) []string {
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' })
	for i := max(len(words)-3, 0); i < len(words)-1; i++ {
		if words[i][0] > '9' && saysTimeOut(strings.Join(words[i:], " ")) {
			words = append(words[:i], strings.Join(words[i:], " "))
		}
	}
	cells := words[:0]
	for _, word := range words {
		last := len(cells) - 1
		if last >= 0 && (timeUnits[strings.Trim(word, "()[]")] != 0 || word == "AM" || word == "PM" ||
			strings.Contains(word, ":") && isDate(cells[last])) {
			cells[last] += " " + word
		} else {
			cells = append(cells, word)
		}
	}
	return cells
}
