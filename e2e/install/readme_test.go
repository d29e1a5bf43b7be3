//go:build linux && long

package install

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/dev/manual"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

func TestTheReadmesCommandsNeedOnlyGo(t *testing.T) {
	dist(t) // its build leaves the dependencies compiled, without cgo and with these flags
	const flags = "GOFLAGS=-trimpath -gcflags=all=-dwarf=false"
	clone := t.TempDir()
	run(t, "git", "-C", checkout, "checkout-index", "--all", "--prefix="+clone+"/")
	pages := manual.Read(t, clone)
	readme := pages[slices.IndexFunc(pages, func(p manual.Page) bool { return p.Path == filepath.Join(clone, "README.md") })]
	play, test, _ := strings.Cut(readme.Blocks[0].Text, "\n")

	onlyGo := []string{"PATH=" + filepath.Join(strings.TrimSpace(run(t, "go", "env", "GOROOT")), "bin"), "LOADBOT_SRC=" + clone}
	inClone := func(tb testing.TB, command string, variables ...string) string {
		tb.Helper()
		shell := manual.Shell{Env: slices.Concat(onlyGo, variables)}
		return shell.Run(tb, manual.Block{Text: command, Options: map[string]string{"in": "clone"}})
	}
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		printed := inClone(t, play, flags, "LOADBOT_DURATION=4s", "LOADBOT_LATE_FRAMES_ALLOWED=100%")
		if !strings.Contains(printed, "PASS  240 arena bots for 4s") {
			t.Errorf("%s printed:\n%s", play, printed)
		}
	})
	// A second run of every test would take minutes. With -n, Go only plans it, which finds what the clone lacks or what needs cgo.
	if printed := inClone(t, test, flags+" -n"); !strings.Contains(printed, "e2e.test") {
		t.Errorf("%s would not run the tests of e2e", test)
	}
}
