//go:build linux

package preload

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func script(t *testing.T, text string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "script")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheLibraryIsCompiledOnceIntoAPrivateFolder(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	expectError := func(want string) {
		t.Helper()
		if _, err := cached("test", fstest.MapFS{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	t.Setenv("CC", "no-such-compiler")
	expectError(`no C compiler "no-such-compiler"`)
	t.Setenv("CC", "sh "+script(t, "echo 'turn.c: error: no dlfcn.h'; exit 1"))
	expectError("no dlfcn.h")

	t.Setenv("CC", "sh "+script(t, "touch library"))
	path, err := cached("test", fstest.MapFS{})
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("CC", "no-such-compiler")
	if again, err := cached("test", fstest.MapFS{}); again != path || err != nil {
		t.Errorf("got %s and %v, want %s again", again, err, path)
	}
	if err := os.Chmod(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	expectError("others can write to")
}
