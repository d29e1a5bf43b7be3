//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A page is a Markdown file, split into its fenced blocks and the rest.
type page struct {
	path, prose string
	blocks      []block
}

type block struct {
	line           int
	language, text string
	options        map[string]string
}

func readPages(t *testing.T, root string) (pages []page) {
	t.Helper()
	top, _ := filepath.Glob(root + "/*.md")
	docs, _ := filepath.Glob(root + "/docs/*.md")
	sections, _ := filepath.Glob(root + "/docs/*/*.md")
	for _, path := range slices.Concat(top, docs, sections) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, parsePage(path, string(text)))
	}
	return pages
}

func parsePage(path, text string) page {
	p := page{path: path}
	var open *block
	for i, line := range strings.SplitAfter(text, "\n") {
		switch info, fence := strings.CutPrefix(line, "```"); {
		case fence && open != nil:
			p.blocks, open = append(p.blocks, *open), nil
		case fence:
			open = &block{line: i + 1, options: map[string]string{}}
			for _, word := range strings.Fields(info) {
				if key, value, isOption := strings.Cut(word, "="); isOption {
					open.options[key] = value
				} else {
					open.language = word
				}
			}
		case open != nil:
			open.text += line
		default:
			p.prose += line
		}
	}
	return p
}

var (
	localLink  = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInASlug = regexp.MustCompile(`[^\pL\pN _-]`)
)

func (p page) hasAnchor(anchor string) bool {
	return slices.ContainsFunc(heading.FindAllStringSubmatch(p.prose, -1), func(match []string) bool {
		return anchor == strings.ReplaceAll(notInASlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
	})
}

func TestDocsLinksLeadSomewhereAndTheReadmeListsEveryPage(t *testing.T) {
	pages := map[string]page{}
	for _, p := range readPages(t, "..") {
		pages[p.path] = p
	}
	for _, p := range pages {
		for _, link := range localLink.FindAllStringSubmatch(p.prose, -1) {
			target, anchor := p.path, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(p.path), link[1])
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !pages[target].hasAnchor(anchor) {
				t.Errorf("%s: the link %s leads nowhere", p.path, link[0][1:])
			}
		}
		if name := strings.TrimPrefix(p.path, "../"); name != "README.md" && !strings.Contains(pages["../README.md"].prose, "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
	}
}

func TestDocsUseOnlyCommandsAndFlagsThatExist(t *testing.T) {
	t.Parallel()
	wantFlagsToExist(t, readPages(t, ".."))
}

var (
	commandLine = regexp.MustCompile("(?m)(?:^|[ `])loadbot ((?:list )?[a-z]+)((?: [^|&;`\n]*)?)")
	inlineCode  = regexp.MustCompile("`loadbot [^`]*`")
	comment     = regexp.MustCompile(`(?m) # .*$`)
	longFlag    = regexp.MustCompile(` (--[a-z][a-z-]*)`)
)

// commandLines returns the command and the arguments of each call of loadbot that a page shows.
func (p page) commandLines() [][]string {
	text := strings.Join(inlineCode.FindAllString(p.prose, -1), "\n")
	for _, b := range p.blocks {
		if b.language == "sh" || b.language == "console" {
			text += "\n" + comment.ReplaceAllString(strings.ReplaceAll(b.text, "\\\n", " "), "")
		}
	}
	return commandLine.FindAllStringSubmatch(text, -1)
}

func wantFlagsToExist(t *testing.T, pages []page) {
	t.Helper()
	flags := map[string][]string{}
	for _, p := range pages {
		for _, line := range p.commandLines() {
			command := line[1]
			own, _, _ := strings.Cut(line[2], " -- ")
			flags[command] = append(flags[command], "--help")
			for _, flag := range longFlag.FindAllStringSubmatch(own, -1) {
				flags[command] = append(flags[command], flag[1])
			}
		}
	}
	if !slices.Contains(flags["tune"], "--vary") {
		t.Fatalf("the docs' command lines were not found: %v", flags)
	}
	for command, used := range flags {
		help := start(t, command, "--help").wait(0).stdout.String()
		for _, flag := range slices.Compact(slices.Sorted(slices.Values(used))) {
			if !strings.Contains(help, "loadbot "+command) || !strings.Contains(help, flag+" ") {
				t.Errorf("the docs use \"loadbot %s %s\", which its help does not have", command, flag)
			}
		}
	}
}
