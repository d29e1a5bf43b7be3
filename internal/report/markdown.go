package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
)

var emoji = map[result.Verdict]string{result.Pass: "✅", result.Fail: "❌", result.Invalid: "⚠️", result.Unjudged: "ℹ️"}

// Markdown writes the document for a pull request or a job's page.
func (d *Document) Markdown() string {
	parts := []string{
		fmt.Sprintf("## %s %s: %s\n", emoji[d.Verdict], strings.TrimSpace("loadbot "+d.Command), d.Verdict),
		markdownText(strings.Join(d.Headline, joint)) + "\n",
		bullets(d.Remarks, func(mark string) string {
			return "**" + cmp.Or(map[string]string{"!": "Warning", "·": "Note"}[mark], "Reason") + ":**"
		}),
	}
	for _, b := range d.printed() {
		if b.Title != "" {
			parts = append(parts, "### "+markdownText(b.Title)+"\n")
		}
		var code string
		for _, line := range linesOf(b.Code) {
			// No text can end an indented block, as backticks would a fenced one.
			code += "    " + units.Printable(line) + "\n"
		}
		distributions, facts := tabulate(b.Topics)
		parts = append(parts, distributions.Markdown(), facts.Markdown(), b.Table.Markdown(),
			markdownText(strings.Join(b.Legend, joint))+"\n", code, bullets(b.Remarks, markdownText))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return strings.TrimSpace(part) == "" }), "\n")
}

func bullets(remarks []remark, lead func(mark string) string) (list string) {
	for _, r := range remarks {
		list += "- " + lead(r.Mark) + " " + strings.Join(each(linesOf(r.Text), markdownText), "<br>") + "\n"
	}
	return list
}

// Markdown writes the table as GitHub and GitLab read it.
func (t Table) Markdown() string {
	if len(t.Rows) == 0 {
		return ""
	}
	var out strings.Builder
	line := func(cells []string) { out.WriteString("| " + strings.Join(cells, " | ") + " |\n") }
	line(each(t.Head, markdownText))
	rule := make([]string, len(t.Head))
	for column := range rule {
		rule[column] = "---:"
		if t.isLabel(column) {
			rule[column] = "---"
		}
	}
	line(rule)
	for _, row := range t.Rows {
		line(each(row, markdownText))
	}
	return out.String()
}

// tabulate sorts the topics' rows into two tables.
func tabulate(topics []topic) (distributions, facts Table) {
	distributions = Table{Head: []string{"Distribution", "unit"}, Labels: 2}
	for _, stat := range shownStats {
		distributions.Head = append(distributions.Head, string(stat))
	}
	facts = Table{Head: []string{"Topic", "what", "figures"}, Labels: 3}
	for _, topic := range topics {
		title := topic.title
		for _, row := range topic.rows {
			label := row.label
			if part, ok := strings.CutPrefix(label, indent); ok {
				label = "↳ " + part
			}
			if row.stats != nil {
				distributions.Rows = append(distributions.Rows, append([]string{label, row.unit}, row.stats...))
				continue
			}
			texts := each(row.facts, func(f fact) string { return f.before + f.figure + f.after })
			facts.Rows, title = append(facts.Rows, []string{title, label, strings.Join(texts, joint)}), ""
		}
	}
	return distributions, facts
}

// After an @, a space of no width keeps a pull request from notifying whoever has that name.
var entities = map[rune]string{'<': "&lt;", '>': "&gt;", '&': "&amp;", '@': "@&#8203;"}

// markdownText escapes text for a table's cell, or for a line after its first word.
func markdownText(text string) string {
	runes := []rune(units.Printable(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var out strings.Builder
	for i, r := range runes {
		switch {
		case entities[r] != "":
			out.WriteString(entities[r])
		case r == '_' && inWord(i-1) && inWord(i+1), !strings.ContainsRune("\\`*_[]|~#$", r):
			out.WriteRune(r)
		default:
			out.WriteString(`\` + string(r))
		}
	}
	return out.String()
}
