package syntax

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

var yamlFault = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func splitYAMLFault(message string) (line int, reason string) {
	parts := yamlFault.FindStringSubmatch(message)
	line, _ = strconv.Atoi(parts[1])
	return line, parts[2]
}

// explainYAML gives the line and the remedy for the parser's error.
func (d *document) explainYAML(err error) error {
	reported, reason := splitYAMLFault(err.Error())
	if strings.Contains(reason, "max depth") {
		return tooDeep(d.atLine(max(reported, 1)))
	}
	lines := bytes.SplitAfter(bytes.TrimSuffix(d.text, []byte("\n")), []byte("\n"))
	at := faultyLine(lines)
	// A line that lacks its colon runs on into the next, which gets the blame.
	if at > 0 && config.Mistyped(strings.ReplaceAll(string(lines[at-1]), "\u00a0", " ")) != "" {
		at--
	}
	return config.FaultAt(d.atLine(at+1), "%w YAML: %s", errNotValid, units.Printable(yamlRemedy(string(lines[at]), reason)))
}

// faultyLine finds the index of the line with which the text begins to fail as
// the whole does. The parser's own line is often that of the enclosing block,
// and for some faults it has none.
func faultyLine(lines [][]byte) int {
	faultUpTo := func(last int) string {
		// The blank line keeps the parser from taking line 0 for "no line".
		decoder := yaml.NewDecoder(bytes.NewReader(slices.Concat([]byte("\n"), bytes.Join(lines[:last+1], nil), []byte("\n"))))
		for {
			if err := decoder.Decode(new(yaml.Node)); errors.Is(err, io.EOF) {
				return ""
			} else if err != nil {
				return err.Error()
			}
		}
	}
	end := len(lines) - 1
	whole := faultUpTo(end)
	reported, _ := splitYAMLFault(whole)
	low := min(max(reported-2, 0), end)
	high := low
	// The line is seldom far, so the search widens before it halves.
	for step := 1; high < end && faultUpTo(high) != whole; step *= 8 {
		low, high = high+1, min(high+step, end)
	}
	return low + sort.Search(high-low, func(i int) bool { return faultUpTo(low+i) == whole })
}

// yamlRemedies pairs what a faulty line looks like, and a part of the parser's
// reason, with the mend. The first that fits is given.
var yamlRemedies = []struct {
	line           *regexp.Regexp
	reason, remedy string
}{
	{regexp.MustCompile(`^[ -]*\t`), "", "the line is indented with a tab: indent with spaces"},
	{regexp.MustCompile(`^(<{7}|={7}|>{7})`), "", "this is the marker of a merge conflict: resolve it"},
	{nil, "control characters", "the line has a control character: remove it"},
	{nil, "unknown anchor", `an alias has no anchor above it: add the "&name", or put the value in quotes`},
	{nil, "escape", `in double quotes a \ begins an escape: write \\, or use single quotes`},
	{nil, "end of stream", "a quote is opened here and never closed"},
	{regexp.MustCompile(`[\s\[,]@`), "cannot start", `a value that begins with @ goes in quotes, as in "@servers.txt"`},
	{nil, "cannot start", "a value that begins with a sign goes in quotes"},
	{regexp.MustCompile(`\[[\da-fA-F:.]*:[\da-fA-F:.]*\]:\d`), "", `an IPv6 address goes in quotes, as in "[::1]:7777"`},
	{regexp.MustCompile(`\w\{\w+=`), "expected ','", "between brackets, a rule with braces goes in quotes"},
	{nil, "expected ','", "a bracket or brace is not closed, or a comma is missing"},
	{regexp.MustCompile(`^\s*[\w.]+\s*=`), "", `write "key: value", or name the file .toml`},
	{nil, "expected ':'", `expected "key: value"`},
	{regexp.MustCompile(`: .*: `), "mapping values", `put one key on each line, and a value that has ": " in quotes`},
	{nil, "mapping values", "the line is indented further than the key above it, which already has a value: line the two up"},
	{regexp.MustCompile(`^\s*(- |[\w-]+:\s)[^"'\]}]*$`), "did not find expected", "the line's indent matches no line above it: line it up with its neighbours"},
}

func yamlRemedy(line, reason string) string {
	if remedy := config.Mistyped(line); remedy != "" && !strings.Contains(line, "\t") {
		return remedy
	}
	for _, r := range yamlRemedies {
		if strings.Contains(reason, r.reason) && (r.line == nil || r.line.MatchString(line)) {
			return r.remedy
		}
	}
	return reason + ": check the line's indent, quotes and brackets"
}
