package setup

import (
	"bytes"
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
	// rows holds the first of so many in all.
	rows  [][]string
	inAll int
}

// readTable reads a CSV file as a spreadsheet saves it, and keeps so many rows.
func readTable(path string, rows int) (table, error) {
	text, err := textfile.Read(path, maxDataBytes)
	if err != nil {
		return table{}, err
	}
	t, err := parseTable(text, rows)
	if err != nil {
		return table{}, fmt.Errorf("%s:%w", units.Printable(path), err)
	}
	return t, nil
}

// parseTable's errors begin with their line.
func parseTable(text []byte, rows int) (t table, _ error) {
	lines := bytes.Split(text, []byte("\n"))
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord = separatorOf(text), -1
	reader.TrimLeadingSpace = reader.Comma != '\t'
	for {
		cells, err := reader.Read()
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			return t, fmt.Errorf(`%d: a quote is out of place: put the whole cell in quotes, and write each " within it as ""`, fault.StartLine)
		} else if errors.Is(err, io.EOF) {
			return t, nil
		}
		for i := range cells {
			// Spaces count only within quotes.
			if line, column := reader.FieldPos(i); !bytes.HasPrefix(lines[line-1][column-1:], []byte(`"`)) || t.columns == nil {
				cells[i] = strings.TrimSpace(cells[i])
			}
		}
		line, _ := reader.FieldPos(0)
		if err := t.add(cells); err != nil {
			return t, fmt.Errorf("%d: %w", line, err)
		}
		t.rows = t.rows[:min(len(t.rows), rows)]
	}
}

// separatorOf takes the first that the text has. A header has none in its names.
func separatorOf(text []byte) rune {
	header, _, _ := bytes.Cut(bytes.TrimLeft(text, " \n"), []byte("\n"))
	if at := bytes.IndexAny(header, ",;\t|"); at >= 0 {
		return rune(header[at])
	}
	return ','
}

func (t *table) add(cells []string) error {
	filled := len(cells)
	for filled > 0 && cells[filled-1] == "" {
		filled--
	}
	switch {
	case filled == 0, t.columns == nil && filled == 1 && strings.EqualFold(cells[0], "sep="):
	case t.columns == nil:
		for i, name := range cells[:filled] {
			if first := slices.Index(cells, name); name != "" && first < i {
				return fmt.Errorf("columns %d and %d have the same name: rename one", first+1, i+1)
			}
		}
		t.columns = cells[:filled]
	case filled > len(t.columns) || len(cells) < len(t.columns):
		return fmt.Errorf("the row has %s, and the first line names %s: begin the file with its header, and put a cell that has the separator in quotes",
			units.Plural(len(cells), "cell"), units.Plural(len(t.columns), "column"))
	case !slices.Equal(cells[:filled], t.columns): // as when files are joined
		t.rows, t.inAll = append(t.rows, cells[:len(t.columns)]), t.inAll+1
	}
	return nil
}
