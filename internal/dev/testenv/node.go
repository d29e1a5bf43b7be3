package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// UseNodeWithTypes puts first on the PATH a Node that runs TypeScript, which may come after an older one.
func UseNodeWithTypes(t *testing.T) {
	t.Helper()
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if feature, _ := exec.Command(filepath.Join(dir, "node"), "-p", "process.features.typescript").Output(); strings.HasPrefix(string(feature), "strip") {
			t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
			return
		}
	}
	Missing(t, "Node 22.18 or later")
}
