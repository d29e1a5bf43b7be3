package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
)

var emoji = map[result.Verdict]string{result.Pass: "✅", result.Fail: "❌", result.Invalid: "⚠️", result.Unjudged: "ℹ️"}

// writeMarkdown writes the summary for a pull request or a job's page.
func writeMarkdown(w io.Writer, r *result.Result) error {
	blocks := []string{
		fmt.Sprintf("## %s loadbot: %s\n", emoji[r.Verdict], r.Verdict),
		MarkdownText(strings.Join(headline(r), joint)) + "\n",
	}
	if remarks := bullets("Reason", otherReasons(r)) + bullets("Warning", r.Warnings) + bullets("Note", r.Notes); remarks != "" {
		blocks = append(blocks, remarks)
	}
	thresholds := Table{Head: []string{"", "Threshold", "measured"}, Labels: 2}
	for _, t := range r.Thresholds {
		thresholds.Rows = append(thresholds.Rows, []string{emoji[outcomeOf(t)], t.Rule, t.Measured()})
	}
	distributions, facts := tabulate(sectionsOf(r, false))
	for _, table := range append([]Table{thresholds, distributions, facts}, breakdowns(r, false)...) {
		if len(table.Rows) > 0 {
			blocks = append(blocks, table.Markdown())
		}
	}
	if r.Run.Command != "" {
		// No text can end an indented block, as backticks would a fenced one.
		blocks = append(blocks, "To run it again:\n", "    "+units.Printable(r.Run.Command)+"\n")
	}
	_, err := io.WriteString(w, strings.Join(blocks, "\n"))
	return err
}

func bullets(kind string, texts []string) (list string) {
	for _, text := range texts {
		list += fmt.Sprintf("- **%s:** %s\n", kind, strings.Join(escapeEach(strings.Split(text, "\n"), MarkdownText), "<br>"))
	}
	return list
}

// tabulate sorts the sections' rows into two tables.
func tabulate(sections []section) (distributions, facts Table) {
	distributions = Table{Head: []string{"Distribution", "unit"}, Labels: 2}
	for _, stat := range shownStats {
		distributions.Head = append(distributions.Head, string(stat))
	}
	facts = Table{Head: []string{"Topic", "what", "figures"}, Labels: 3}
	for _, section := range sections {
		topic := section.title
		for _, row := range section.rows {
			if row.stats != nil {
				distributions.Rows = append(distributions.Rows, append([]string{row.label, row.unit}, row.stats...))
				continue
			}
			var texts []string
			for _, f := range row.facts {
				texts = append(texts, f.String())
			}
			label := row.label
			if part, ok := strings.CutPrefix(label, indent); ok {
				label = "↳ " + part
			}
			facts.Rows, topic = append(facts.Rows, []string{topic, label, strings.Join(texts, joint)}), ""
		}
	}
	return distributions, facts
}
