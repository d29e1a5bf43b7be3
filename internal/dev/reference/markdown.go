package main

import (
	"regexp"
	"slices"
	"strings"
)

// table leaves out a column that is empty in every row.
func table(header []string, rows [][]string) string {
	var text strings.Builder
	for _, row := range slices.Concat([][]string{header, slices.Repeat([]string{"---"}, len(header))}, rows) {
		for i, cell := range row {
			if slices.ContainsFunc(rows, func(row []string) bool { return row[i] != "" }) {
				text.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
			}
		}
		text.WriteString("|\n")
	}
	return text.String()
}

// code sets each word as code, with commas between them.
func code(words ...string) string {
	if strings.Join(words, "") == "" {
		return ""
	}
	return "`" + strings.Join(words, "`, `") + "`"
}

// typed matches what a user would type: a quoted rule, a URL, a placeholder, a flag, a form such as HOST:PORT, or a name with a dot or an underscore.
var typed = regexp.MustCompile(`\B'[^']+'\B|\w+://\S*\w|\{[\w.]+\}|--[a-z-]+|[A-Z]+[:=][A-Z.,/]*[A-Z]|\b[A-Za-z]\w*(?:\.\w+|_\w+)+`)

// quoted matches code whose quotes only marked it as such. A rule keeps its quotes, as a shell needs them.
var quoted = regexp.MustCompile("`'([^'<]+)'`")

// sentence makes a sentence in Markdown of a line of help.
func sentence(help string) string {
	help = typed.ReplaceAllString(strings.TrimSuffix(help, "."), "`$0`")
	help = quoted.ReplaceAllString(help, "`$1`")
	return strings.ToUpper(help[:1]) + help[1:] + "."
}
