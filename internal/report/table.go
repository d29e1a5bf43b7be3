package report

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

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

// Text lays the table out for a terminal, with its rows indented under the
// first heading. It shortens labels, and never figures, to fit Columns.
func (t Table) Text(theme Theme) string {
	const gap = "  "
	lines := [][]string{escapeEach(t.Head, units.Printable)}
	for _, row := range t.Rows {
		cells := escapeEach(row, units.Printable)
		cells[0] = indent + cells[0]
		lines = append(lines, cells)
	}
	widths := t.fit(lines, Columns-len(gap)*(len(t.Head)-1))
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
			if cells[column] = padLeft(cell, widths[column]); t.isLabel(column) {
				cells[column] = padRight(cell, widths[column])
			}
		}
		out.WriteString(strings.TrimRight(strings.Join(cells, gap), " ") + "\n")
	}
	return out.String()
}

// fit returns the width of each column, taking what is over room from the widest labels.
func (t Table) fit(lines [][]string, room int) []int {
	const narrowest = 12
	widths := make([]int, len(t.Head))
	for column := range widths {
		for _, cells := range lines {
			widths[column] = max(widths[column], min(width(cells[column]), Columns))
		}
		room -= widths[column]
	}
	for labels := widths[:max(t.Labels, 1)]; room < 0 && slices.Max(labels) > narrowest; room++ {
		labels[slices.Index(labels, slices.Max(labels))]--
	}
	return widths
}

// Markdown writes the table as GitHub and GitLab read it.
func (t Table) Markdown() string {
	var out strings.Builder
	line := func(cells []string) { out.WriteString("| " + strings.Join(cells, " | ") + " |\n") }
	line(escapeEach(t.Head, MarkdownText))
	rule := make([]string, len(t.Head))
	for column := range rule {
		if rule[column] = "---:"; t.isLabel(column) {
			rule[column] = "---"
		}
	}
	line(rule)
	for _, row := range t.Rows {
		line(escapeEach(row, MarkdownText))
	}
	return out.String()
}

// CSV writes the table so that a spreadsheet takes no cell for a formula.
func (t Table) CSV(w io.Writer) error {
	records := [][]string{escapeEach(t.Head, spreadsheetText)}
	for _, row := range t.Rows {
		records = append(records, escapeEach(row, spreadsheetText))
	}
	return csv.NewWriter(w).WriteAll(records)
}

func escapeEach(cells []string, escape func(string) string) []string {
	escaped := make([]string, len(cells))
	for i, cell := range cells {
		escaped[i] = escape(cell)
	}
	return escaped
}

// formula also looks after semicolons, which divide cells in much of Europe.
var formula = regexp.MustCompile(`(^|;)([\s"]*[-+=@])`)

func spreadsheetText(text string) string {
	if _, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64); err == nil && !strings.ContainsAny(text, "iInNxX") {
		return text
	}
	return formula.ReplaceAllString(units.Printable(text), "$1'$2")
}

// MarkdownText escapes text for a table's cell, or for a line after its first word.
func MarkdownText(text string) string {
	runes := []rune(units.Printable(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var out strings.Builder
	for i, r := range runes {
		switch {
		case r == '<':
			out.WriteString("&lt;")
		case r == '>':
			out.WriteString("&gt;")
		case r == '&':
			out.WriteString("&amp;")
		case r == '@':
			// A space of no width keeps a pull request from notifying whoever has that name.
			out.WriteString("@&#8203;")
		case r == '_' && inWord(i-1) && inWord(i+1), !strings.ContainsRune("\\`*_[]|~#$", r):
			out.WriteRune(r)
		default:
			out.WriteString(`\` + string(r))
		}
	}
	return out.String()
}
