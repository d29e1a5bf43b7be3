package report

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func holding(name, text string) File {
	return File{name, func(w io.Writer) error { _, err := io.WriteString(w, text); return err }}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFolder(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	got := map[string]string{}
	for _, entry := range entries {
		got[entry.Name()] = readFile(t, filepath.Join(dir, entry.Name()))
	}
	if !maps.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestSaveReplacesItsFilesAndNoOthers(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a new", "folder")
	must(t, Prepare(dir, "a"))
	wantFolder(t, dir, nil)
	must(t, Save(dir, holding("a", "old"), holding("mine", "kept")))
	must(t, Save(dir, holding("a", "new"), holding("b", "new")))
	wantFolder(t, dir, map[string]string{"a": "new", "b": "new", "mine": "kept"})
}

func TestAFullDiskLeavesTheEarlierFilesWhole(t *testing.T) {
	dir := t.TempDir()
	must(t, Save(dir, holding("a", "old"), holding("b", "old")))
	err := Save(dir, holding("a", "new"), File{"b", func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<16))
		return &os.PathError{Op: "write", Path: ".hidden", Err: syscall.ENOSPC}
	}})
	if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), filepath.Join(dir, "b")+": ") || strings.Contains(err.Error(), "hidden") {
		t.Errorf("the error is %v", err)
	}
	wantFolder(t, dir, map[string]string{"a": "old", "b": "old"})
}

func TestSaveKeepsPermissionsAndWritesThroughNoLink(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has other permissions and links")
	}
	dir, elsewhere := t.TempDir(), t.TempDir()
	must(t, Save(elsewhere, holding("baseline", "kept")))
	must(t, os.Symlink(filepath.Join(elsewhere, "baseline"), filepath.Join(dir, "link")))
	must(t, os.WriteFile(filepath.Join(dir, "private"), nil, 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "usual"), nil, 0o666))
	must(t, Save(dir, holding("link", "new"), holding("private", "new"), holding("fresh", "new")))
	wantFolder(t, elsewhere, map[string]string{"baseline": "kept"})
	mode := func(name string) os.FileMode {
		info, err := os.Lstat(filepath.Join(dir, name))
		must(t, err)
		return info.Mode()
	}
	if mode("private") != 0o600 || mode("fresh") != mode("usual") {
		t.Errorf("the modes are %v and %v, want %v and %v", mode("private"), mode("fresh"), os.FileMode(0o600), mode("usual"))
	}
}

func TestPrepareFindsWhatWouldStopASave(t *testing.T) {
	dir := t.TempDir()
	must(t, Save(dir, holding("file", "")))
	must(t, os.Mkdir(filepath.Join(dir, "result.json"), 0o777))
	must(t, os.Mkdir(filepath.Join(dir, "locked"), 0o555))
	cases := map[string]string{"file": "is a file, not a folder", "file/below": "cannot make the folder", ".": "result.json is a folder"}
	// Neither root nor Windows heeds a folder's mode.
	if os.Geteuid() > 0 {
		cases["locked"] = "cannot write in the folder"
	}
	for path, want := range cases {
		if err := Prepare(filepath.Join(dir, path), Names("run")...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", path, err, want)
		}
	}
}
