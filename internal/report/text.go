package report

import (
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

const (
	indent = "  "
	// labelColumns holds any standard metric's name, indented.
	labelColumns = 23
	statColumns  = 9
	barColumns   = 24
	joint        = " · "
)

// Text lays the document out for a terminal. Only code can be wider than
// Columns, since it could not be pasted once broken.
func (d *Document) Text(theme Theme) string {
	s, head := &screen{Theme: theme}, each(d.Headline, units.Printable)
	if d.Verdict == "" {
		s.hang(s.bold(head[0])+"  ", head[1:])
	} else {
		s.hang(s.badge(d.Verdict)+"  ", head)
	}
	s.block(block{Remarks: d.Remarks})
	for _, b := range d.printed() {
		s.line("")
		s.block(b)
	}
	return s.out.String()
}

// linesOf splits text that may or may not end its last line.
func linesOf(text string) []string {
	return each(slices.Collect(strings.Lines(text)), func(line string) string { return strings.TrimSuffix(line, "\n") })
}

// A screen gathers the lines for a terminal.
type screen struct {
	Theme
	out strings.Builder
}

func (s *screen) line(text string) { s.out.WriteString(strings.TrimRight(text, " ") + "\n") }

// hang writes pieces after lead, and lines the rest of them up under the first.
func (s *screen) hang(lead string, pieces []string) {
	for _, line := range fold(pieces, s.faint(joint), Columns-width(lead)) {
		s.line(lead + line)
		lead = spaces(width(lead))
	}
}

func (s *screen) block(b block) {
	for _, line := range fold(strings.Fields(units.Printable(b.Title)), " ", Columns) {
		s.line(s.bold(line))
	}
	for _, t := range b.Topics {
		s.topic(t)
	}
	if b.Compact {
		s.out.WriteString(b.Table.text(s.Theme))
	} else if len(b.Table.Rows) > 0 {
		s.out.WriteString(strings.Join(each(b.Table.split(), func(part Table) string { return part.text(s.Theme) }), "\n"))
	}
	for _, line := range fold(each(b.Legend, units.Printable), joint, Columns-len(indent)) {
		s.line(indent + s.faint(line))
	}
	for _, line := range linesOf(b.Code) {
		s.line(s.in(cyan, units.Printable(line)))
	}
	for _, r := range b.Remarks {
		s.remark(r)
	}
}

// remark keeps the lines of the text and their indents, as it may quote a program's output.
func (s *screen) remark(r remark) {
	lead := indent + s.in(r.Colour, r.Mark) + " "
	if r.At != "" {
		lead = s.faint(r.At) + lead[1:]
	}
	if r.Value != "" {
		s.measured(lead, r)
		return
	}
	for _, line := range linesOf(r.Text) {
		words := strings.TrimLeft(line, " ")
		s.hang(lead+spaces(min(len(line)-len(words), labelColumns)), []string{units.Printable(words)})
		lead = spaces(width(lead))
	}
}

// measured leads the eye from a rule to its value, which ends where the statistics do.
func (s *screen) measured(lead string, r remark) {
	lines := fold([]string{units.Printable(r.Text)}, " ", max(Columns-width(lead+r.Value)-len(" .. "), Columns/2))
	for i, line := range lines {
		line = lead + line
		if i == len(lines)-1 {
			dots := max(labelColumns+len(shownStats)*statColumns-width(line+r.Value)-2, 2)
			line += " " + s.faint(strings.Repeat(".", dots)) + " " + s.in(r.Colour, r.Value)
		}
		s.line(line)
		lead = spaces(width(lead))
	}
}

func (s *screen) topic(t topic) {
	if t.rows == nil {
		s.facts(s.bold(t.title)+"  ", t.facts)
		return
	}
	head := ""
	if slices.ContainsFunc(t.rows, func(r row) bool { return r.stats != nil }) {
		for _, stat := range shownStats {
			head += padLeft(string(stat), statColumns)
		}
	}
	s.line(padRight(s.bold(t.title), labelColumns) + s.faint(head))
	for _, r := range t.rows {
		s.row(r)
	}
}

func (s *screen) facts(lead string, facts []fact) {
	s.hang(lead, each(facts, func(f fact) string {
		return units.Printable(f.before) + s.in(cyan, units.Printable(f.figure)) + units.Printable(f.after)
	}))
}

func (s *screen) row(r row) {
	label := indent + units.Printable(r.label)
	if width(label) >= labelColumns {
		// A name that is cut short could not be used in a rule.
		s.line(shorten(label, Columns))
		label = ""
	}
	label = padRight(label, labelColumns)
	switch {
	case r.stats != nil:
		for _, stat := range r.stats {
			label += s.in(cyan, padLeft(" "+stat, statColumns))
		}
		s.line(label + " " + s.faint(shorten(units.Printable(r.unit), max(Columns-width(label)-1, 1))))
	case r.share != nil:
		label += s.bar(*r.share, barColumns) + spaces(3*statColumns-barColumns)
		for _, f := range r.facts {
			label += s.in(cyan, padLeft(" "+f.figure, statColumns))
		}
		s.line(label)
	default:
		s.facts(label, r.facts)
	}
}
