//go:build linux

package vclock

import (
	"cmp"
	"crypto/sha256"
	"embed"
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
)

//go:embed preload/*.c preload/*.h
var source embed.FS

// CI adds -Werror. Here it would refuse a user for a newer compiler's warning.
var compilerFlags = []string{
	"-std=gnu11", "-D_GNU_SOURCE", "-U_FORTIFY_SOURCE", "-O2", "-Wall", "-Wextra",
	"-shared", "-fPIC", "-fvisibility=hidden", "-pthread",
	"-Wl,-Bsymbolic", // or its calls of its own functions would go back through the user's libraries
}

// library is the preloaded library, which stays open. Programs load it through /proc,
// because LD_PRELOAD cannot spell a path with a space, and a cache may be emptied at any time.
var library = sync.OnceValues(func() (*os.File, error) {
	path, err := cachedLibrary()
	if err != nil {
		return nil, err
	}
	return os.Open(path)
})

// procPath is how other processes of this user can open one of our files.
func procPath(file *os.File) string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd()) }

// Available tells why this machine cannot run programs on the virtual clock.
// On first use it compiles the library.
func Available() error {
	if _, known := machines[runtime.GOARCH]; !known {
		return fmt.Errorf("it works on amd64 and arm64, and this is %s", runtime.GOARCH)
	}
	if _, err := os.ReadFile("/proc/thread-self/children"); err != nil {
		return fmt.Errorf("it must see what programs do, and this system's /proc does not tell: %w", err)
	}
	_, err := library()
	return err
}

// cachedLibrary returns the path of the library, which it compiles unless it is there.
func cachedLibrary() (string, error) {
	folder, err := cacheFolder()
	if err != nil {
		return "", fmt.Errorf("it keeps a small library in a private folder, which XDG_CACHE_HOME may name: %w", err)
	}
	path := filepath.Join(folder, fmt.Sprintf("vclock-%x.so", sourceHash()[:12]))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	return path, compile(path)
}

// cacheFolder is one to which nobody else can write, since its code is run.
func cacheFolder() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "loadbot", "vclock")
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

func sourceHash() []byte {
	hash := sha256.New()
	fmt.Fprintln(hash, runtime.GOARCH, compilerFlags)
	for _, name := range sourceFiles("*") {
		text, _ := source.ReadFile(name) // it is embedded
		fmt.Fprintf(hash, "%s %d\n%s", name, len(text), text)
	}
	return hash.Sum(nil)
}

func sourceFiles(pattern string) []string {
	names, _ := fs.Glob(source, "preload/"+pattern) // fails only for a bad pattern
	return names
}

// compile builds the library beside path and then renames it, so that nobody finds half of one.
func compile(path string) error {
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
	cmd := exec.Command(compiler[0], slices.Concat(compiler[1:], compilerFlags, []string{"-o", "library"}, sourceFiles("*.c"), []string{"-ldl"})...)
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
