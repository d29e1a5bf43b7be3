package drivertest

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

// InstallExample installs an example's packages. It works outside the checkout, where Go will not walk the packages.
func InstallExample(t *testing.T, name string) (dir string, npm func(args ...string) error) {
	t.Helper()
	testenv.UseNodeWithTypes(t)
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
