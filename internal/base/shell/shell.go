// Package shell edits command lines as a POSIX shell reads them.
package shell

import (
	"regexp"
	"slices"
	"strings"
)

// word matches one word of a command, with any quoted parts.
var word = regexp.MustCompile(`(?s)(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\S)+`)

// WithoutFlags removes flags that take a value, with it, from a shell command.
func WithoutFlags(command string, names ...string) string {
	var kept []string
	words := word.FindAllString(command, -1)
	for i := 0; i < len(words); i++ {
		flag, _, joined := strings.Cut(strings.TrimPrefix(words[i], "'"), "=")
		name, isFlag := strings.CutPrefix(flag, "--")
		if !isFlag || !slices.Contains(names, name) {
			kept = append(kept, words[i])
		} else if !joined {
			i++
		}
	}
	return strings.Join(kept, " ")
}
