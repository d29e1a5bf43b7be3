// Package manual reads the pages of the manual and runs their commands, for
// tests. CONTRIBUTING.md says what the words on a block's fence mean.
package manual

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A Page is a Markdown file, split into its fenced blocks and the rest.
type Page struct {
	Path, Prose string
	Blocks      []Block
}

// A Block is fenced with its language, and with options such as exit=99.
type Block struct {
	Line           int
	Language, Text string
	Options        map[string]string
}

// Read returns the pages of the checkout at root.
func Read(tb testing.TB, root string) (pages []Page) {
	tb.Helper()
	top, _ := filepath.Glob(root + "/*.md")
	docs, _ := filepath.Glob(root + "/docs/*.md")
	sections, _ := filepath.Glob(root + "/docs/*/*.md")
	for _, path := range slices.Concat(top, docs, sections) {
		text, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		pages = append(pages, Parse(path, string(text)))
	}
	return pages
}

// Parse splits a page's text. It knows only fences of backticks that begin a line.
func Parse(path, text string) Page {
	p := Page{Path: path}
	var open *Block
	for i, line := range strings.SplitAfter(text, "\n") {
		switch info, fence := strings.CutPrefix(line, "```"); {
		case fence && open != nil:
			p.Blocks, open = append(p.Blocks, *open), nil
		case fence:
			open = &Block{Line: i + 1, Options: map[string]string{}}
			for _, word := range strings.Fields(info) {
				if key, value, isOption := strings.Cut(word, "="); isOption {
					open.Options[key] = value
				} else {
					open.Language = word
				}
			}
		case open != nil:
			open.Text += line
		default:
			p.Prose += line
		}
	}
	return p
}

// NeedsCluster tells the pages that e2e/install runs from those that e2e does.
func (p Page) NeedsCluster() bool {
	return slices.ContainsFunc(p.Blocks, func(b Block) bool { return b.Language == "sh" && strings.Contains(b.Text, "kubectl ") })
}
