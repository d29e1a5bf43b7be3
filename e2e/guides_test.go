//go:build unix

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/dev/manual"
)

// Every sh block is run: by TestDocsExamplesRun, or by e2e/install if it needs a cluster.
func TestTheTutorialAndGuidesShowNoCommandThatIsNotRun(t *testing.T) {
	guides := slices.DeleteFunc(manual.Read(t, ".."), func(p manual.Page) bool {
		return p.Path != "../docs/tutorial.md" && !strings.HasPrefix(p.Path, "../docs/guides/")
	})
	if len(guides) == 0 {
		t.Fatal("there are no guides")
	}
	for _, fault := range commandsNotRun(guides) {
		t.Errorf("%s: put it in a plain sh block, which CI runs", fault)
	}
}

func TestWhatCountsAsNotRun(t *testing.T) {
	const run = "```sh\nloadbot run a.yaml \\\n  --bots 2\n```\n"
	for text, want := range map[string]int{
		"Use `loadbot run --bots 2`.":           0,
		"```text\n✓ PASS\n```\n":                0,
		"Use `loadbot run --bots 3`.":           1,
		"Use `./game\ncheck`.":                  1,
		"```console\nls\n```\n":                 1,
		"```\nls\n```\n":                        1,
		"```text\n$ ls\n```\n":                  1,
		"```text\nloadbot version\n```\n":       1,
		"```sh file=a.sh\nls\n```\n":            1,
		"- Then:\n  ```sh\n  ls\n  ```\n":       1,
		"~~~sh\nls\n~~~\n":                      1,
		"Then:\n\n    loadbot version\n":        1,
		"```text from=sh\nloadbot check\n```\n": 0,
	} {
		if got := commandsNotRun([]manual.Page{manual.Parse("page.md", run+text)}); len(got) != want {
			t.Errorf("in %q, found %q, want %d", text, got, want)
		}
	}
}

var (
	// notCommands are the languages of files, output and excerpts of code.
	notCommands = []string{"text", "csv", "json", "yaml", "go", "js", "ts", "gdscript"}
	shellLine   = regexp.MustCompile(`(?m)^\s*(\$|\./\S+|loadbot|go|npm|node|cc|curl|ssh|docker|kubectl|kill|tshark|export) `)
	codeSpan    = regexp.MustCompile("`([^`]+)`")
	otherBlock  = regexp.MustCompile("```|~~~|\n\n(    |\t)")
)

func commandsNotRun(pages []manual.Page) (faults []string) {
	var scripts string
	for _, p := range pages {
		for _, b := range p.Blocks {
			switch {
			case b.Language == "sh" && b.Options["file"] == "":
				scripts += strings.ReplaceAll(b.Text, "\\\n", " ")
			case !slices.Contains(notCommands, b.Language), b.Language == "text" && b.Options["from"] == "" && shellLine.MatchString(b.Text):
				faults = append(faults, fmt.Sprintf("%s:%d: this block is not run", p.Path, b.Line))
			}
		}
	}
	for _, p := range pages {
		if otherBlock.MatchString(p.Prose) {
			faults = append(faults, p.Path+": a block that is indented, or fenced with tildes, is not run")
			continue
		}
		for _, span := range codeSpan.FindAllStringSubmatch(p.Prose, -1) {
			words := strings.Fields(span[1])
			if command := strings.Join(words, " "); shellLine.MatchString(command) && !someLineHas(scripts, words) {
				faults = append(faults, fmt.Sprintf("%s: no block runs %q", p.Path, command))
			}
		}
	}
	return faults
}

// someLineHas lets a sentence name a command by a part of its words.
func someLineHas(scripts string, words []string) bool {
	for line := range strings.Lines(scripts) {
		has := strings.Fields(line)
		if !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(has, word) }) {
			return true
		}
	}
	return false
}
