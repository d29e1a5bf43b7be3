package drivertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

// useNodeWithTypes puts first on the PATH a Node that runs TypeScript, which may come after an older one.
func useNodeWithTypes(t *testing.T) {
	t.Helper()
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if feature, _ := exec.Command(filepath.Join(dir, "node"), "-p", "process.features.typescript").Output(); strings.HasPrefix(string(feature), "strip") {
			t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
			return
		}
	}
	testenv.Missing(t, "Node 22.18 or later")
}

// InstallExample installs an example's packages. It works outside the checkout, where Go will not walk the packages.
func InstallExample(t *testing.T, name string) (dir string, npm func(args ...string) error) {
	t.Helper()
	useNodeWithTypes(t)
	dir = t.TempDir()
	files, _ := filepath.Glob("../../examples/" + name + "/*.*") // fails only for a bad pattern
	if output, err := exec.Command("cp", append(files, dir)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	npm = func(args ...string) error {
		cmd := exec.Command("npm", args...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, t.Output(), t.Output()
		return cmd.Run()
	}
	if err := npm("ci", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund"); err != nil {
		t.Fatal(err)
	}
	return dir, npm
}
