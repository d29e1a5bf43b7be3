// Package page writes reports as web pages, and chooses their charts.
//
// A page is one file that asks nothing of the network. Its words come from
// package report, so that they are those of the terminal.
package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/report/chart"
	"github.com/loadbot-project/loadbot/internal/result"
)

// A Page holds plain text, which Write escapes.
type Page struct {
	Command string
	// Verdict is empty for a page that judges nothing.
	Verdict result.Verdict
	// Headline is the title, and then its details.
	Headline []string
	Remarks  []Remark
	Tiles    []Tile
	Sections []Section
	Footer   []string
}

// A Remark is a sentence behind a mark.
type Remark struct {
	Mark   string
	Colour chart.Colour
	Text   string
	// Value is a figure to set at the end of the line.
	Value string
}

// A Tile is a headline figure.
type Tile struct{ Name, Value, Detail string }

// A Section shows the parts that it has, in this order.
type Section struct {
	Title    string
	Timeline *Timeline
	Charts   []*chart.Chart
	Cards    []Card
}

// A Timeline is charts that share an axis of seconds, and zoom together.
type Timeline struct {
	Charts []*chart.Chart
	// Key explains the shading.
	Key []chart.Band
}

// A Card shows the parts that it has, in this order.
type Card struct {
	Title   string
	Table   Table
	Bars    []Bar
	Remarks []Remark
	Code    string
	Legend  []string
	// Narrow lets cards stand side by side, and Folded hides one until it is opened.
	Narrow, Folded bool
}

// A Table is a report.Table.
type Table struct {
	Head   []string
	Rows   [][]string
	Labels int
}

// A Bar is a part of a whole.
type Bar struct {
	Name   string
	Share  float64
	Detail string
}

// Add adds a section without its empty cards, unless that leaves nothing.
func (p *Page) Add(s Section) {
	var cards []Card
	for _, c := range s.Cards {
		if len(c.Table.Rows)+len(c.Bars)+len(c.Remarks)+len(c.Code) > 0 {
			cards = append(cards, c)
		}
	}
	if s.Cards = cards; s.Timeline != nil || len(s.Charts)+len(s.Cards) > 0 {
		p.Sections = append(p.Sections, s)
	}
}

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

var layout = sync.OnceValue(func() *template.Template {
	// A browser hashes the script with its line ends made plain.
	script := strings.ReplaceAll(script, "\r\n", "\n")
	hash := sha256.Sum256([]byte(script))
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"style":      func() template.CSS { return template.CSS(style) },
		"script":     func() template.JS { return template.JS(script) },
		"scriptHash": func() string { return base64.StdEncoding.EncodeToString(hash[:]) },
		"text":       units.Printable,
		"lines":      printableLines,
		"anchor":     func(title string) string { return strings.ReplaceAll(strings.ToLower(title), " ", "-") },
		"share":      func(share float64) string { return result.Quantity(share, result.Share) },
		"percent":    func(share float64) float64 { return float64(int(min(max(share, 0), 1)*1000)) / 10 },
		"isLabel":    func(t Table, column int) bool { return column < max(t.Labels, 1) },
		"tone":       toneOf,
	}).Parse(markup))
})

// Write writes the page as HTML.
func (p *Page) Write(w io.Writer) error { return layout().Execute(w, p) }

func printableLines(text string) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = units.Printable(line)
	}
	return strings.Join(lines, "\n")
}

// toneOf colours a cell that begins with a verdict's mark.
func toneOf(cell string) chart.Colour {
	mark, _, _ := strings.Cut(cell, " ")
	return map[string]chart.Colour{"★": chart.Blue, "✓": chart.Green, "✗": chart.Red, "?": chart.Amber, "≈": chart.Amber}[mark]
}
