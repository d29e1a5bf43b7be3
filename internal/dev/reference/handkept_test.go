package main

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/driver/metric"
)

var (
	namesTable = regexp.MustCompile(`(?m)^\| (Key|Metric)\b.*\n((?:\|.*\n)+)`)
	rowName    = regexp.MustCompile("`([a-z][\\w.]*)`")
	keyTag     = regexp.MustCompile(`\b(?:json|key):"(\w+)`)
)

// The tables that explain the keys of JSON output, or how a metric is measured, are prose, and are written by hand.
func TestTablesWrittenByHandNameWhatTheCodeHas(t *testing.T) {
	checkout := os.DirFS("../../..")
	known := map[string]map[string]bool{"Key": declaredKeys(t, checkout), "Metric": {}}
	for _, d := range metric.Standard() {
		known["Metric"][d.Name] = true
	}
	pages, _ := fs.Glob(checkout, "docs/reference/*.md")
	checked := 0
	for _, page := range pages {
		text, err := read(checkout, page)
		if err != nil {
			t.Fatal(err)
		}
		for _, table := range namesTable.FindAllStringSubmatch(region.ReplaceAllString(text, ""), -1) {
			for row := range strings.Lines(table[2]) {
				for _, name := range rowName.FindAllStringSubmatch(strings.Split(row, "|")[1], -1) {
					checked++
					if last := name[1][strings.LastIndex(name[1], ".")+1:]; !known[table[1]][last] {
						t.Errorf("%s has a row for %s, which the code does not declare", page, name[0])
					}
				}
			}
		}
	}
	if checked == 0 {
		t.Error("found no tables")
	}
}

func declaredKeys(t *testing.T, checkout fs.FS) map[string]bool {
	t.Helper()
	keys := map[string]bool{}
	err := fs.WalkDir(checkout, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := read(checkout, path)
		for _, tag := range keyTag.FindAllStringSubmatch(source, -1) {
			keys[tag[1]] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return keys
}
