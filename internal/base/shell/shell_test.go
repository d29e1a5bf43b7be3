//go:build unix

package shell

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnAbsolutePathLeadsAShellThereFromAnywhere(t *testing.T) {
	top := t.TempDir()
	home := filepath.Join(top, "ann")
	t.Setenv("HOME", home)
	for _, folder := range []string{home, home + "/game", home + "/it's $a game", home + "e"} {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			t.Fatal(err)
		}
		t.Chdir(folder)
		word := Absolute(".")
		cmd := exec.Command("sh", "-c", "cd "+word+" && pwd")
		cmd.Dir = top
		if got, err := cmd.Output(); err != nil || string(got) != folder+"\n" {
			t.Errorf("cd %s led to %q (%v), not to %s", word, got, err, folder)
		}
		if strings.HasPrefix(word, "~") != (folder != home+"e") {
			t.Errorf("%s is written as %s", folder, word)
		}
	}
}
