package report

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/report/chart"
	"github.com/loadbot-project/loadbot/internal/result"
)

// A Document is what tune, compare or capacity has to say, worded once for
// the terminal, Markdown and the web page.
type Document struct {
	command  string
	verdict  result.Verdict
	headline []string
	blocks   []block

	// data is the JSON form, and records gives the CSV one.
	data    any
	records func() Table
	// charts and profile are for the web page alone.
	charts  func() []*chart.Chart
	profile json.RawMessage
}

// A block is a paragraph of a Document. It shows the parts that it has, in this order.
type block struct {
	title   string
	table   Table
	legend  []string
	yaml    string
	remarks []remark
}

// A remark is a sentence behind a mark.
type remark struct {
	mark   string
	colour lipgloss.Color
	text   string
}

func judged(v result.Verdict, text string) remark { return remark{markOf(v), colourOf(v), text} }

func warningf(format string, args ...any) remark {
	return remark{"!", yellow, fmt.Sprintf(format, args...)}
}

func notef(format string, args ...any) remark {
	return remark{"·", cyan, fmt.Sprintf(format, args...)}
}

func (d *Document) add(b block) {
	if len(b.table.Rows)+len(b.remarks)+len(b.yaml) > 0 {
		d.blocks = append(d.blocks, b)
	}
}

// Verdict is what the command's exit code tells.
func (d *Document) Verdict() result.Verdict { return d.verdict }

// Data is what --json prints.
func (d *Document) Data() any { return d.data }

// Text lays the document out for a terminal. Only YAML can be wider than
// Columns, since it could not be pasted once broken.
func (d *Document) Text(theme Theme) string {
	s := &screen{Theme: theme}
	s.hang(s.badge(d.verdict)+"  ", escapeEach(d.headline, units.Printable))
	for _, b := range d.blocks {
		s.line("")
		if b.title != "" {
			for _, line := range fold([]string{units.Printable(b.title)}, " ", Columns) {
				s.line(s.bold(line))
			}
		}
		for i, part := range b.table.split() {
			if i > 0 {
				s.line("")
			}
			s.out.WriteString(part.Text(theme))
		}
		for _, line := range fold(escapeEach(b.legend, units.Printable), joint, Columns-len(indent)) {
			s.line(indent + s.faint(line))
		}
		for line := range strings.Lines(b.yaml) {
			s.line(s.in(cyan, units.Printable(strings.TrimSuffix(line, "\n"))))
		}
		for _, r := range b.remarks {
			s.hang(indent+s.in(r.colour, r.mark)+" ", []string{units.Printable(r.text)})
		}
	}
	return s.out.String()
}

// Markdown writes the document for a pull request or a job's page.
func (d *Document) Markdown() string {
	parts := []string{
		fmt.Sprintf("## %s loadbot %s: %s\n", emoji[d.verdict], d.command, d.verdict),
		MarkdownText(strings.Join(d.headline, joint)) + "\n",
	}
	for _, b := range d.blocks {
		if b.title != "" {
			parts = append(parts, "### "+MarkdownText(b.title)+"\n")
		}
		if len(b.table.Rows) > 0 {
			parts = append(parts, b.table.Markdown())
		}
		var yaml, list string
		for line := range strings.Lines(b.yaml) {
			// No text can end an indented block, as backticks would a fenced one.
			yaml += "    " + units.Printable(strings.TrimSuffix(line, "\n")) + "\n"
		}
		for _, r := range b.remarks {
			list += "- " + r.mark + " " + MarkdownText(r.text) + "\n"
		}
		parts = append(parts, MarkdownText(strings.Join(b.legend, joint))+"\n", yaml, list)
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return strings.TrimSpace(part) == "" }), "\n")
}

// DocumentNames lists the files that a command's Document is saved as.
func DocumentNames(command string) []string {
	var names []string
	for _, file := range (&Document{command: command}).Files() {
		names = append(names, file.Name)
	}
	return names
}

// Files are named for the command, so that they can share a folder with a run's.
func (d *Document) Files() []File {
	return []File{
		JSON(d.command+".json", d.data),
		{d.command + ".csv", func(w io.Writer) error { return d.records().CSV(w) }},
		{d.command + ".md", func(w io.Writer) error {
			_, err := io.WriteString(w, d.Markdown())
			return err
		}},
		{d.command + ".html", func(w io.Writer) error { return d.page().Write(w) }},
	}
}

// split deals a table's figures out over as many tables as it takes to fit
// Columns, each with the same labels.
func (t Table) split() []Table {
	if len(t.Rows) == 0 {
		return nil
	}
	from := max(t.Labels, 1)
	var parts []Table
	for next := from + 1; next < len(t.Head); next++ {
		if !t.cut(from, next+1).fits() {
			parts, from = append(parts, t.cut(from, next)), next
		}
	}
	return append(parts, t.cut(from, len(t.Head)))
}

// cut keeps the labels, and the columns from one up to another.
func (t Table) cut(from, until int) Table {
	keep := func(cells []string) []string { return slices.Concat(cells[:max(t.Labels, 1)], cells[from:until]) }
	part := Table{Head: keep(t.Head), Labels: t.Labels}
	for _, row := range t.Rows {
		part.Rows = append(part.Rows, keep(row))
	}
	return part
}

// fits reports whether Text can show the table with nothing shortened.
func (t Table) fits() bool {
	total := 0
	for column, head := range t.Head {
		widest := width(head)
		for _, row := range t.Rows {
			cell := row[column]
			if column == 0 {
				cell = indent + cell
			}
			widest = max(widest, width(cell))
		}
		total += widest + len(indent)
	}
	return total-len(indent) <= Columns
}

// exact writes a figure for a program to read.
func exact(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
