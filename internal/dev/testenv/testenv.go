// Package testenv finds the other programs that some tests need, seeds property
// tests, and keeps a busy machine from failing those of the real clock.
package testenv

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// Program returns the path of the first of names that is installed. Without
// one, it ends the test as Missing does.
func Program(tb testing.TB, names ...string) string {
	tb.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(tb, fmt.Sprintf("the program %s", names[0]))
	return ""
}

// Missing skips the test for lack of what, or fails it when CI is set, where
// a skip would pass unnoticed.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") != "" {
		tb.Fatalf("CI needs %s, which is not installed", what)
	}
	tb.Skipf("skipped: needs %s", what)
}

// SeedProperties makes rapid's checks the same on every run, and so many. Call
// it from TestMain; -rapid.seed and -rapid.checks still override it.
func SeedProperties(checks int) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": fmt.Sprint(checks), "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}
