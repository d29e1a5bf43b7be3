//go:build long

package api

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
)

var record = flag.String("record", "", "record the checkout as the release of this `name`")

// A promise is a part of loadbot that releases must keep.
type promise struct {
	// describe writes down that part of the checkout.
	describe func(t *testing.T) string
	// broken compares two descriptions.
	broken func(t *testing.T, released, current string) []string
}

func TestReleasesAreKept(t *testing.T) {
	releases, _ := filepath.Glob("*/go.txt")
	if len(releases) == 0 {
		t.Fatal("the records of the releases are missing")
	}
	current := map[string]string{}
	for file, p := range map[string]promise{"go.txt": {describeGo, brokenGo}, "flags.txt": {describeFlags, brokenFlags}} {
		current[file] = p.describe(t)
		for _, found := range releases {
			release := filepath.Dir(found)
			released, err := os.ReadFile(filepath.Join(release, file))
			must(t, err)
			for _, change := range p.broken(t, string(released), current[file]) {
				t.Errorf("this breaks the users of %s: %s", release, change)
			}
		}
	}
	if *record != "" && !t.Failed() {
		must(t, os.Mkdir(*record, 0o777)) // which fails for a release that has its record
		for file, text := range current {
			must(t, os.WriteFile(filepath.Join(*record, file), []byte(text), 0o666))
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
