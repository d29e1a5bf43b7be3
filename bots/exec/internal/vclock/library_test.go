//go:build linux

package vclock

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unsafe"
)

func TestBothLanguagesLayOutTheSharedMemoryAlike(t *testing.T) {
	var s shared
	var th thread
	source := "#include <stddef.h>\n#include \"shared.h\"\nint main() {}\n"
	for expression, value := range map[string]uintptr{
		"sizeof(struct shared)": unsafe.Sizeof(s), "sizeof(struct thread)": unsafe.Sizeof(th), "PARKED": parked,
		"offsetof(struct shared, used)": unsafe.Offsetof(s.used), "offsetof(struct shared, random)": unsafe.Offsetof(s.random),
		"offsetof(struct shared, threads)": unsafe.Offsetof(s.threads), "offsetof(struct thread, signals)": unsafe.Offsetof(th.signals),
		"offsetof(struct thread, ticket)": unsafe.Offsetof(th.ticket),
	} {
		source += fmt.Sprintf("_Static_assert(%s == %d, \"Go differs\");\n", expression, value)
	}
	build(t, "-Ipreload", writeFile(t, "layout.c", source))
}

func TestTheLibraryIsCompiledOnceIntoAPrivateFolder(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	expectError := func(want string) {
		t.Helper()
		if _, err := cachedLibrary(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	t.Setenv("CC", "no-such-compiler")
	expectError(`no C compiler "no-such-compiler"`)
	t.Setenv("CC", "sh "+writeFile(t, "broken", "echo 'turn.c: error: no dlfcn.h'; exit 1"))
	expectError("no dlfcn.h")

	t.Setenv("CC", "sh "+writeFile(t, "quick", "touch library"))
	path, err := cachedLibrary()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("CC", "no-such-compiler")
	if again, err := cachedLibrary(); again != path || err != nil {
		t.Errorf("got %s and %v, want %s again", again, err, path)
	}
	if err := os.Chmod(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	expectError("others can write to")
}
