package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
)

// Options changes a Summary.
type Options struct {
	Theme Theme
	// Verbose shows every metric, group and slow tick.
	Verbose bool
	// SavedAs is where the result is saved, if it is, as one word of a shell command.
	SavedAs string
}

const (
	indent = "  "
	// labelColumns holds any standard metric's name, indented.
	labelColumns = 23
	statColumns  = 9
	barColumns   = 24
	joint        = " · "
)

// Summary sums a result up for a terminal: the verdict first, and last the
// next command to try. Only that command can be wider than Columns, since a
// broken one could not be pasted.
func Summary(r *result.Result, o Options) string {
	s := &screen{Theme: o.Theme}
	s.verdict(r)
	s.line("")
	for _, section := range sectionsOf(r, o.Verbose) {
		s.title(section)
		for _, row := range section.rows {
			s.row(row)
		}
	}
	for _, table := range breakdowns(r, o.Verbose) {
		s.line("")
		s.out.WriteString(table.Text(o.Theme))
	}
	if next := nextStep(r, o.SavedAs); next.command != "" {
		s.line("")
		s.hang(s.bold("Next")+"  ", []string{units.Printable(next.purpose) + ":"})
		s.line(indent + s.in(cyan, units.Printable(next.command)))
	}
	return s.out.String()
}

// headline says what was run.
func headline(r *result.Result) []string {
	run := r.Run
	what := fmt.Sprintf("%s for %s", units.Plural(run.Bots, run.Driver+" bot"), run.Elapsed)
	if run.Duration == 0 {
		return []string{fmt.Sprintf("served %s for %s", run.Driver, run.Elapsed), units.Plural(run.Bots, "player") + " at most"}
	}
	parts := []string{what}
	if r.Shard != nil {
		parts[0] = fmt.Sprintf("shard %s of %s", r.Shard, what)
	}
	if run.Warmup > 0 {
		parts = append(parts, fmt.Sprintf("%s of warm-up", run.Warmup))
	}
	parts = append(parts, string(run.Clock)+" clock", run.Transport)
	if len(r.Targets) > 1 {
		parts = append(parts, units.Plural(len(r.Targets), "target"))
	}
	if r.Seeds != nil {
		return append(parts, units.Plural(r.Runs(), "seed")+" pooled")
	}
	return append(parts, fmt.Sprintf("seed %d", run.Seed))
}

// outcomeOf gives a threshold the verdict that it would give a run.
func outcomeOf(t result.Threshold) result.Verdict {
	switch {
	case t.Value == nil:
		return result.Invalid
	case t.Pass:
		return result.Pass
	}
	return result.Fail
}

// otherReasons lists the reasons that the thresholds do not show.
func otherReasons(r *result.Result) []string {
	var texts []string
	for _, reason := range r.Reasons {
		if !slices.ContainsFunc(r.Thresholds, func(t result.Threshold) bool { return t.Reason() == reason.Text }) {
			texts = append(texts, reason.Text)
		}
	}
	return texts
}

// A screen gathers the lines of a summary.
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

func (s *screen) verdict(r *result.Result) {
	s.hang(s.badge(r.Verdict)+"  ", escapeEach(headline(r), units.Printable))
	remarks := func(colour lipgloss.Color, mark string, texts []string) {
		for _, text := range texts {
			s.remark(s.in(colour, mark), text)
		}
	}
	remarks(colourOf(r.Verdict), markOf(r.Verdict), otherReasons(r))
	for _, passed := range []bool{false, true} {
		for _, t := range r.Thresholds {
			if t.Pass == passed {
				s.threshold(t)
			}
		}
	}
	remarks(yellow, "!", r.Warnings)
	remarks(cyan, "·", r.Notes)
}

// remark keeps the lines of text and their indents, as it may quote a program's output.
func (s *screen) remark(mark, text string) {
	for line := range strings.Lines(text) {
		words := strings.TrimLeft(line, " ")
		s.hang(indent+mark+" "+spaces(min(len(line)-len(words), labelColumns)), []string{units.Printable(strings.TrimSuffix(words, "\n"))})
		mark = " "
	}
}

// threshold leads the eye from the rule to its value, which ends where the statistics do.
func (s *screen) threshold(t result.Threshold) {
	outcome, measured := outcomeOf(t), t.Measured()
	lead := indent + s.in(colourOf(outcome), markOf(outcome)) + " "
	lines := fold([]string{units.Printable(t.Rule)}, " ", max(Columns-width(lead+measured)-len(" .. "), Columns/2))
	for i, line := range lines {
		if line = lead + line; i == len(lines)-1 {
			dots := max(labelColumns+len(shownStats)*statColumns-width(line+measured)-2, 2)
			line += " " + s.faint(strings.Repeat(".", dots)) + " " + s.in(colourOf(outcome), measured)
		}
		s.line(line)
		lead = spaces(width(lead))
	}
}

func (s *screen) title(section section) {
	head := ""
	if slices.ContainsFunc(section.rows, func(r row) bool { return r.stats != nil }) {
		for _, stat := range shownStats {
			head += padLeft(string(stat), statColumns)
		}
	}
	s.line(padRight(s.bold(section.title), labelColumns) + s.faint(head))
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
		var pieces []string
		for _, f := range r.facts {
			pieces = append(pieces, units.Printable(f.before)+s.in(cyan, units.Printable(f.figure))+units.Printable(f.after))
		}
		s.hang(label, pieces)
	}
}
