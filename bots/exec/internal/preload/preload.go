//go:build linux

// Package preload compiles the C libraries that loadbot loads into programs, and keeps them in a cache.
package preload

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// CI adds -Werror. Here it would refuse a user for a newer compiler's warning.
var compilerFlags = []string{
	"-std=gnu11", "-D_GNU_SOURCE", "-U_FORTIFY_SOURCE", "-O2", "-Wall", "-Wextra",
	"-shared", "-fPIC", "-fvisibility=hidden", "-pthread",
	"-Wl,-Bsymbolic", // or its calls of its own functions would go back through the user's libraries
}

// Library returns a function that gives the path of a library, whose source is in a folder named
// preload, and compiles it on first use. The file stays open, and the path leads through /proc,
// because LD_PRELOAD cannot spell a path with a space, and a cache may be emptied at any time.
func Library(name string, source fs.FS) func() (string, error) {
	open := sync.OnceValues(func() (*os.File, error) {
		if _, known := machines[runtime.GOARCH]; !known {
			return nil, fmt.Errorf("it works on amd64 and arm64, and this is %s", runtime.GOARCH)
		}
		if _, err := os.ReadFile("/proc/thread-self/children"); err != nil {
			return nil, fmt.Errorf("it must see what programs do, and this system's /proc does not tell: %w", err)
		}
		path, err := cached(name, source)
		if err != nil {
			return nil, err
		}
		return os.Open(path)
	})
	return func() (string, error) {
		file, err := open()
		return ProcPath(file), err
	}
}

// ProcPath is how other processes of this user can open one of our files.
func ProcPath(file *os.File) string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd()) }

// Share makes memory that other processes map by the file's ProcPath.
func Share(name string, size int) (file *os.File, memory []byte, err error) {
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, nil, os.NewSyscallError("memfd_create", err)
	}
	file = os.NewFile(uintptr(fd), name)
	if err = file.Truncate(int64(size)); err == nil {
		memory, err = unix.Mmap(fd, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, memory, nil
}

// Append adds a library to an environment's LD_PRELOAD. It comes after those that are there, which may wrap the same calls.
func Append(env []string, library string) []string {
	preload := "LD_PRELOAD=" + library
	for _, setting := range env {
		if strings.HasPrefix(setting, "LD_PRELOAD=") {
			preload = setting + ":" + library
		}
	}
	return append(env, preload)
}

// cached returns the path of the library, which it compiles unless it is there.
func cached(name string, source fs.FS) (string, error) {
	folder, err := cacheFolder()
	if err != nil {
		return "", fmt.Errorf("it keeps a small library in a private folder, which XDG_CACHE_HOME may name: %w", err)
	}
	path := filepath.Join(folder, fmt.Sprintf("%s-%x.so", name, sourceHash(source)[:12]))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	return path, compile(path, source)
}

// cacheFolder is one to which nobody else can write, since its code is run.
func cacheFolder() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "loadbot", "preload")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	info, err := os.Stat(folder)
	if err != nil {
		return "", err
	}
	if int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() || info.Mode().Perm()&0o022 != 0 {
		return "", fmt.Errorf("others can write to %s", folder)
	}
	return folder, nil
}

func sourceHash(source fs.FS) []byte {
	hash := sha256.New()
	fmt.Fprintln(hash, runtime.GOARCH, compilerFlags)
	for _, name := range sourceFiles(source, "*") {
		text, _ := fs.ReadFile(source, name) // it is embedded
		fmt.Fprintf(hash, "%s %d\n%s", name, len(text), text)
	}
	return hash.Sum(nil)
}

func sourceFiles(source fs.FS, pattern string) []string {
	names, _ := fs.Glob(source, "preload/"+pattern) // fails only for a bad pattern
	return names
}

// compile builds the library beside path and then renames it, so that nobody finds half of one.
func compile(path string, source fs.FS) error {
	compiler := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc"))
	if _, err := exec.LookPath(compiler[0]); err != nil {
		return fmt.Errorf("it compiles a small library on first use, and there is no C compiler %q (install gcc, or name one in CC)", compiler[0])
	}
	scratch, err := os.MkdirTemp(filepath.Dir(path), "build-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := os.CopyFS(scratch, source); err != nil {
		return err
	}
	cmd := exec.Command(compiler[0], slices.Concat(compiler[1:], compilerFlags, []string{"-o", "library"}, sourceFiles(source, "*.c"), []string{"-ldl"})...)
	cmd.Dir = scratch
	if output, err := cmd.CombinedOutput(); err != nil {
		return errors.Join(fmt.Errorf("%s could not compile its library, which needs the GNU C library's headers: %w", compiler[0], err), firstError(output))
	}
	return os.Rename(filepath.Join(scratch, "library"), path)
}

func firstError(output []byte) error {
	for line := range strings.Lines(string(output)) {
		if strings.Contains(line, "error") {
			return errors.New(strings.TrimSpace(line))
		}
	}
	return nil
}
