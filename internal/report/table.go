package report

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A Table holds plain text, which each way of writing it escapes.
type Table struct {
	Head []string
	// Each row is as long as Head.
	Rows [][]string
	// Labels is how many of the first columns hold words and are aligned to
	// the left. There is always one.
	Labels int
}

func (t Table) isLabel(column int) bool { return column < max(t.Labels, 1) }

// text lays the table out for a terminal, with its rows indented under the
// first heading. It shortens labels, and never figures, to fit Columns.
func (t Table) text(theme Theme) string {
	const narrowest = 12
	lines, widths, over := t.measure()
	for labels := widths[:max(t.Labels, 1)]; over > 0 && slices.Max(labels) > narrowest; over-- {
		labels[slices.Index(labels, slices.Max(labels))]--
	}
	var out strings.Builder
	for i, cells := range lines {
		for column, cell := range cells {
			switch cell = shorten(cell, widths[column]); {
			case i == 0 && column == 0:
				cell = theme.bold(cell)
			case i == 0:
				cell = theme.faint(cell)
			case !t.isLabel(column):
				cell = theme.in(cyan, cell)
			}
			cells[column] = padLeft(cell, widths[column])
			if t.isLabel(column) {
				cells[column] = padRight(cell, widths[column])
			}
		}
		out.WriteString(strings.TrimRight(strings.Join(cells, indent), " ") + "\n")
	}
	return out.String()
}

// measure returns a terminal's cells, the width of each column, and by how much they are over Columns.
func (t Table) measure() (lines [][]string, widths []int, over int) {
	lines, widths = [][]string{each(t.Head, units.Printable)}, make([]int, len(t.Head))
	for _, row := range t.Rows {
		cells := each(row, units.Printable)
		cells[0] = indent + cells[0]
		lines = append(lines, cells)
	}
	for column := range widths {
		for _, cells := range lines {
			widths[column] = max(widths[column], min(width(cells[column]), Columns))
		}
		over += widths[column] + len(indent)
	}
	return lines, widths, over - len(indent) - Columns
}

func (t Table) tooWide() bool {
	_, _, over := t.measure()
	return over > 0
}

// split deals a table's figures out over as many tables as it takes to fit
// Columns, each with the same labels.
func (t Table) split() (parts []Table) {
	labels := max(t.Labels, 1)
	cut := func(from, until int) Table {
		keep := func(cells []string) []string { return slices.Concat(cells[:labels], cells[from:until]) }
		return Table{keep(t.Head), each(t.Rows, keep), t.Labels}
	}
	from := labels
	for next := from + 1; next < len(t.Head); next++ {
		if cut(from, next+1).tooWide() {
			parts, from = append(parts, cut(from, next)), next
		}
	}
	return append(parts, cut(from, len(t.Head)))
}

// CSV writes the table so that a spreadsheet takes no cell for a formula.
func (t Table) CSV(w io.Writer) error {
	escape := func(row []string) []string { return each(row, spreadsheetText) }
	return csv.NewWriter(w).WriteAll(each(append([][]string{t.Head}, t.Rows...), escape))
}

// formula also looks after semicolons, which divide cells in much of Europe.
var formula = regexp.MustCompile(`(^|;)([\s"]*[-+=@])`)

func spreadsheetText(text string) string {
	if _, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64); err == nil && !strings.ContainsAny(text, "iInNxX") {
		return text
	}
	return formula.ReplaceAllString(units.Printable(text), "$1'$2")
}
