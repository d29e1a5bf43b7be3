package report

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/report/chart"
)

//go:embed page
var pageFiles embed.FS

// everyPage lists the assets that all pages have. Scripts share one scope, in this order.
var everyPage = []string{"page.css", "dom.js", "chart.js", "timeline.js", "table.js", "page.js"}

// joinAssets joins those of a page's assets that have an extension.
func joinAssets(assets []string, extension string) (string, error) {
	var joined strings.Builder
	for _, name := range slices.Concat(everyPage, assets) {
		if path.Ext(name) != extension {
			continue
		}
		text, err := pageFiles.ReadFile("page/" + name)
		if err != nil {
			return "", err
		}
		joined.Write(text)
	}
	// A browser hashes a script with its line ends made plain.
	return strings.ReplaceAll(joined.String(), "\r\n", "\n"), nil
}

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"text":    units.Printable,
		"lines":   func(text string) string { return strings.Join(each(linesOf(text), units.Printable), "\n") },
		"anchor":  func(title string) string { return strings.ReplaceAll(strings.ToLower(title), " ", "-") },
		"percent": func(share float64) float64 { return float64(int(min(max(share, 0), 1)*1000)) / 10 },
		"whole":   whole[int],
		"isLabel": Table.isLabel,
		"tone":    toneOf,
		"cards":   cardsOf,
	}).ParseFS(pageFiles, "page/*.html"))
})

// figures is the section that the page keeps for last, wherever text has it.
const figures = "Figures"

// HTML writes the document as a web page: one file that asks nothing of the network.
func (d *Document) HTML(w io.Writer) error {
	ordered := *d
	if i := slices.IndexFunc(d.Sections, func(s section) bool { return s.Title == figures }); i >= 0 {
		ordered.Sections = slices.Concat(d.Sections[:i], d.Sections[i+1:], d.Sections[i:i+1])
	}
	style, styleErr := joinAssets(d.assets, ".css")
	script, scriptErr := joinAssets(d.assets, ".js")
	if err := cmp.Or(styleErr, scriptErr); err != nil {
		return err
	}
	hash := sha256.Sum256([]byte(script))
	return templates().ExecuteTemplate(w, "page.html", page{&ordered, template.CSS(style), template.JS(script), base64.StdEncoding.EncodeToString(hash[:])})
}

// A page is what the template is given.
type page struct {
	*Document
	Style      template.CSS
	Script     template.JS
	ScriptHash string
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
