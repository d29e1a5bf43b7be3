//go:build unix

// Package browser checks loadbot's pages in Chromium and Firefox. It is a module
// of its own, so that chromedp stays out of the go.mod that users depend on.
package browser

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot"
)

// TestMain lets the test binary stand in for loadbot.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-test.") {
		loadbot.Main()
	}
	m.Run()
}

// testTimeout only runs out when a test is about to fail.
const testTimeout = 2 * time.Minute

// savedBy runs a command that ends in a verdict, and returns the folder of its
// --out. It splits its arguments at spaces.
func savedBy(t *testing.T, args ...string) string {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, self, strings.Fields(strings.Join(args, " ")+" --out out")...)
	cmd.Dir = t.TempDir()
	output, err := cmd.CombinedOutput()
	if !endsInVerdict(cmd) {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return filepath.Join(cmd.Dir, "out")
}

func endsInVerdict(cmd *exec.Cmd) bool {
	const exitInvalid, exitFail = 3, 99
	return slices.Contains([]int{0, exitInvalid, exitFail}, cmd.ProcessState.ExitCode())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
