//go:build unix && long

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/dev/manual"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

// TestDocsExamplesRun runs each page's sh blocks in order, in an empty folder.
// The tests of e2e/install run the pages that need a cluster.
func TestDocsExamplesRun(t *testing.T) {
	testenv.UseNodeWithTypes(t)
	checkout, _ := filepath.Abs("..")
	env, pages := docsEnv(t, checkout), manual.Read(t, "..")
	if !slices.ContainsFunc(pages, func(p manual.Page) bool { return scriptOf(p) != "" }) {
		t.Error("no page has an example")
	}
	for _, p := range slices.DeleteFunc(pages, manual.Page.NeedsCluster) {
		t.Run(strings.TrimPrefix(p.Path, "../"), func(t *testing.T) { follow(t, p, env) })
	}
}

// docsEnv has today's loadbot on its path, and names the folder that the docs call a checkout.
func docsEnv(t *testing.T, checkout string) []string {
	t.Helper()
	bin := t.TempDir()
	if out, err := exec.Command("go", "build", "-o", bin, "../cmd/loadbot").CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "LOADBOT_SRC="+checkout)
}

func follow(t *testing.T, p manual.Page, env []string) {
	t.Helper()
	testenv.Undisturbed(t, func(t *testenv.Attempt) { manual.Shell{Dir: t.TempDir(), Env: env}.Follow(t, p) })
}
