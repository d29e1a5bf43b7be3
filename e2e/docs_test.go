//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/dev/manual"
)

var (
	localLink  = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInASlug = regexp.MustCompile(`[^\pL\pN _-]`)
)

func hasAnchor(p manual.Page, anchor string) bool {
	return slices.ContainsFunc(heading.FindAllStringSubmatch(p.Prose, -1), func(match []string) bool {
		return anchor == strings.ReplaceAll(notInASlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
	})
}

func TestDocsLinksLeadSomewhereAndTheReadmeListsEveryPage(t *testing.T) {
	pages := map[string]manual.Page{}
	for _, p := range manual.Read(t, "..") {
		pages[p.Path] = p
	}
	for _, p := range pages {
		for _, link := range localLink.FindAllStringSubmatch(p.Prose, -1) {
			target, anchor := p.Path, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(p.Path), link[1])
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !hasAnchor(pages[target], anchor) {
				t.Errorf("%s: the link %s leads nowhere", p.Path, link[0][1:])
			}
		}
		if name := strings.TrimPrefix(p.Path, "../"); name != "README.md" && !strings.Contains(pages["../README.md"].Prose, "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
	}
}

func TestDocsUseOnlyCommandsAndFlagsThatExist(t *testing.T) {
	t.Parallel()
	wantFlagsToExist(t, manual.Read(t, ".."))
}

var (
	commandLine = regexp.MustCompile("(?m)(?:^|[ `])loadbot ((?:list )?[a-z]+)((?: [^|&;`\n]*)?)")
	inlineCode  = regexp.MustCompile("`loadbot [^`]*`")
	comment     = regexp.MustCompile(`(?m) # .*$`)
	longFlag    = regexp.MustCompile(` (--[a-z][a-z-]*)`)
)

// commandLines returns the command and the arguments of each call of loadbot that a page shows.
func commandLines(p manual.Page) [][]string {
	text := strings.Join(inlineCode.FindAllString(p.Prose, -1), "\n")
	for _, b := range p.Blocks {
		if b.Language == "sh" || b.Language == "console" {
			text += "\n" + comment.ReplaceAllString(strings.ReplaceAll(b.Text, "\\\n", " "), "")
		}
	}
	return commandLine.FindAllStringSubmatch(text, -1)
}

func wantFlagsToExist(t *testing.T, pages []manual.Page) {
	t.Helper()
	flags := map[string][]string{}
	for _, p := range pages {
		for _, line := range commandLines(p) {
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
