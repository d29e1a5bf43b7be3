package setup

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/textfile"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

const maxDataBytes = 64 << 20

// A table is a file of accounts. Its errors quote no cell, since the line that
// passes for the header may be somebody's password.
type table struct {
	columns []string
	// named says that the profile names the columns, so the file need not.
	named bool
	// rows holds the first of so many in all, up to wanted.
	rows          [][]string
	inAll, wanted int
	// firstIsSparse says that the first row has only one cell filled.
	firstIsSparse bool
}

// readTable reads a CSV file as a spreadsheet saves it, and keeps so many rows.
// Without columns, its first line names them.
func readTable(path string, columns []string, rows int) (*table, error) {
	text, err := textfile.Read(path, maxDataBytes)
	if err != nil {
		return nil, err
	}
	t, err := parseTable(text, columns, rows)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", units.Printable(path), err)
	}
	return t, nil
}

// parseTable's errors begin with their line.
func parseTable(text []byte, columns []string, rows int) (*table, error) {
	t := &table{columns: columns, named: columns != nil, wanted: rows}
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separatorOf(text, len(columns)), -1, true
	reader.TrimLeadingSpace = reader.Comma != '\t'
	for source := (cursor{text, 1}); ; {
		cells, err := reader.Read()
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf(`%d: a quote is out of place: put the whole cell in quotes, and write each " within it as ""`, fault.StartLine)
		} else if errors.Is(err, io.EOF) {
			return t, nil
		}
		for i := range cells {
			// Spaces count only within quotes.
			if !source.hasQuoteAt(reader.FieldPos(i)) || t.columns == nil {
				cells[i] = strings.TrimSpace(cells[i])
			}
		}
		if err := t.add(cells); err != nil {
			line, _ := reader.FieldPos(0)
			return nil, fmt.Errorf("%d: %w", line, err)
		}
	}
}

// A cursor moves forward through a text, of which rest begins with the line of this number.
type cursor struct {
	rest []byte
	line int
}

func (c *cursor) hasQuoteAt(line, column int) bool {
	for ; c.line < line; c.line++ {
		_, c.rest, _ = bytes.Cut(c.rest, []byte("\n"))
	}
	return bytes.HasPrefix(c.rest[column-1:], []byte(`"`))
}

// separatorOf takes the first that the first line has outside quotes. If so many columns
// are named, that line is a row whose cells may hold any, so it takes one that fits.
func separatorOf(text []byte, columns int) rune {
	line, _, _ := bytes.Cut(bytes.TrimLeft(text, " \n"), []byte("\n"))
	first, counts, inQuotes := rune(0), map[rune]int{}, false
	for _, c := range string(line) {
		if c == '"' {
			inQuotes = !inQuotes
		} else if !inQuotes && strings.ContainsRune(separators, c) {
			first = cmp.Or(first, c)
			counts[c]++
		}
	}
	for _, c := range separators {
		if columns > 0 && counts[c] == columns-1 && (columns > 1 || c == ',') {
			return c
		}
	}
	return cmp.Or(first, ',')
}

const separators = "\t,;|"

func (t *table) add(cells []string) error {
	filled := len(cells)
	for filled > 0 && cells[filled-1] == "" {
		filled--
	}
	switch {
	case filled == 0, t.inAll == 0 && filled == 1 && strings.EqualFold(cells[0], "sep="):
		return nil
	case t.columns == nil:
		t.columns = slices.Clone(cells[:filled])
		return checkNames(t.columns)
	case filled > len(t.columns) || len(cells) < len(t.columns):
		return t.misfit(len(cells))
	case slices.EqualFunc(cells[:filled], t.columns, strings.EqualFold): // the header again, as when files are joined
		return nil
	}
	row := cells[:len(t.columns)]
	t.inAll++
	if len(t.rows) < t.wanted {
		t.rows = append(t.rows, slices.Clone(row))
	}
	switch t.inAll {
	case 1:
		t.firstIsSparse = isSparse(row)
		return t.checkFirst(row)
	case 2:
		return t.checkSecond(row)
	}
	return nil
}

func checkNames(columns []string) error {
	numbers := make(map[string]int, len(columns))
	for i, name := range columns {
		if first := numbers[name]; first > 0 && name != "" {
			return fmt.Errorf("columns %d and %d have the same name: rename one, or if the file has no header, %s", first, i+1, nameThem)
		}
		numbers[name] = i + 1
	}
	return nil
}

func (t *table) misfit(cells int) error {
	const remedy = "put a cell that has the separator in quotes"
	has, wants := units.Plural(cells, "cell"), units.Plural(len(t.columns), "column")
	if t.named {
		return fmt.Errorf("the row has %s, and data.columns names %s: name them all, and %s", has, wants, remedy)
	}
	return fmt.Errorf("the row has %s, and the first line names %s: begin the file with its header, and %s", has, wants, remedy)
}
