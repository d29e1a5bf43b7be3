package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/report/chart"
)

var (
	//go:embed page/page.html
	markup string
	//go:embed page/page.css
	styleSheet string
	//go:embed page/page.js
	script string
)

var page = sync.OnceValue(func() *template.Template {
	// A browser hashes the script with its line ends made plain.
	script := strings.ReplaceAll(script, "\r\n", "\n")
	hash := sha256.Sum256([]byte(script))
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"style":      func() template.CSS { return template.CSS(styleSheet) },
		"script":     func() template.JS { return template.JS(script) },
		"scriptHash": func() string { return base64.StdEncoding.EncodeToString(hash[:]) },
		"text":       units.Printable,
		"lines":      func(text string) string { return strings.Join(each(linesOf(text), units.Printable), "\n") },
		"anchor":     func(title string) string { return strings.ReplaceAll(strings.ToLower(title), " ", "-") },
		"percent":    func(share float64) float64 { return float64(int(min(max(share, 0), 1)*1000)) / 10 },
		"isLabel":    Table.isLabel,
		"tone":       toneOf,
		"cards":      cardsOf,
	}).Parse(markup))
})

// figures is the section that the page keeps for last, wherever text has it.
const figures = "Figures"

// HTML writes the document as a web page: one file that asks nothing of the network.
func (d *Document) HTML(w io.Writer) error {
	ordered := *d
	if i := slices.IndexFunc(d.Sections, func(s section) bool { return s.Title == figures }); i >= 0 {
		ordered.Sections = slices.Concat(d.Sections[:i], d.Sections[i+1:], d.Sections[i:i+1])
	}
	return page().Execute(w, ordered)
}

// cardsOf gives a block's topics as the tables that a page can show.
func cardsOf(b block) []block {
	if b.Topics == nil {
		return []block{b}
	}
	distributions, facts := tabulate(b.Topics)
	return slices.DeleteFunc([]block{titled(distributions), {Title: "Counters and cost", Table: facts, Folded: true}},
		func(b block) bool { return b.Table.Rows == nil })
}

// titled makes a card that takes its title from the table's first heading.
func titled(t Table) block {
	return block{Title: t.Head[0], Table: Table{Head: append([]string{""}, t.Head[1:]...), Rows: t.Rows, Labels: t.Labels}}
}

// toneOf colours a cell that begins with a verdict's mark.
func toneOf(cell string) chart.Colour {
	mark, _, _ := strings.Cut(cell, " ")
	return map[string]chart.Colour{winnerMark: cyan, "✓": green, "✗": red, "?": yellow, tiedMark: yellow}[mark]
}
