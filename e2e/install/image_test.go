//go:build linux && long

package install

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// A builder is buildah with a store of its own, and no need of a container runtime.
type builder struct {
	t     *testing.T
	store string
}

func (b builder) command(args ...string) *process {
	b.t.Helper()
	store := []string{"--root", filepath.Join(b.store, "root"), "--runroot", filepath.Join(b.store, "run"), "--storage-driver", "vfs"}
	return command(b.t, "buildah", append(store, args...)...).with("BUILDAH_ISOLATION=chroot")
}

func (b builder) do(args ...string) string {
	b.t.Helper()
	return strings.TrimSpace(b.command(args...).start().wait(0))
}

func TestTheImageRunsTheDefaultProfileAndHeedsSignals(t *testing.T) {
	// This folder stands in for the build stage, whose base image would have to be pulled.
	stage := t.TempDir()
	unpack(t, filepath.Join(stage, "out/usr/local/bin"))
	worldWritable(t, filepath.Join(stage, "out/tmp"))
	isolate(t)
	b := builder{t, t.TempDir()}
	b.do("build", "--pull-never", "--build-context", "build="+stage, "--tag", "loadbot", checkout)

	type image struct {
		OCIv1 struct {
			Config struct{ Entrypoint, Cmd []string }
		}
	}
	config := decode[image](t, b.do("inspect", "--type", "image", "loadbot")).OCIv1.Config
	container := b.do("from", "--pull-never", "loadbot")
	inImage := func(args ...string) *process {
		// "buildah run" takes the image's user, folder and variables, but not its command.
		return b.command(slices.Concat([]string{"run", container, "--"}, config.Entrypoint, config.Cmd, args)...).start()
	}
	wantPlayed(t, inImage("--json").wait(0), 240)

	p := inImage("--json", "--bots=12", "--duration=2m", "--no-thresholds").says("12 connected")
	pid := findDescendant(p.Process.Pid, config.Entrypoint[0])
	if pid == 0 || findDescendant(pid, config.Entrypoint[0]) == 0 {
		t.Fatal("want loadbot and its plugin process under buildah")
	}
	if status := p.read(procFile(pid, "status")); !strings.Contains(status, "Uid:\t65532\t65532") {
		t.Errorf("loadbot does not run as user 65532:\n%s", status)
	}
	must(t, syscall.Kill(pid, syscall.SIGTERM))
	if r := decode[result](t, p.wait(exitTerminated)); !r.Partial {
		t.Errorf("the result after SIGTERM is not partial: %+v", r)
	}
}

func worldWritable(t *testing.T, dir string) {
	t.Helper()
	must(t, os.MkdirAll(dir, 0o755))
	must(t, os.Chmod(dir, 0o777|os.ModeSticky))
}

func procFile(pid int, name string) string { return filepath.Join("/proc", strconv.Itoa(pid), name) }

// findDescendant gives the nearest process under pid that runs program, or 0.
func findDescendant(pid int, program string) int {
	lists, _ := filepath.Glob(procFile(pid, "task/*/children"))
	for _, list := range lists {
		children, _ := os.ReadFile(list) // a thread may have ended
		for _, word := range strings.Fields(string(children)) {
			child, _ := strconv.Atoi(word)
			if line, _ := os.ReadFile(procFile(child, "cmdline")); strings.HasPrefix(string(line), program+"\x00") {
				return child
			}
			if found := findDescendant(child, program); found != 0 {
				return found
			}
		}
	}
	return 0
}

func TestTheBuildContextHasAllThatTheBinaryNeeds(t *testing.T) {
	isolate(t)
	b := builder{t, t.TempDir()}
	recipe := filepath.Join(t.TempDir(), "Dockerfile")
	write(t, recipe, []byte("FROM scratch\nCOPY . /\n"))
	b.do("build", "--file", recipe, "--tag", "context", checkout)
	copied := b.do("mount", b.do("from", "--pull-never", "context"))

	sources := func(dir string) string {
		return run(t, "go", "list", "-C", dir, "-buildvcs=false", "-deps", "-f", "{{.ImportPath}} {{.GoFiles}} {{.EmbedFiles}}", "./cmd/loadbot")
	}
	if sources(copied) != sources(checkout) {
		t.Error(".dockerignore leaves out files that the binary is built from")
	}
	for _, name := range []string{".git", "docs", "internal/profiles/load_test.go"} {
		if _, err := os.Stat(filepath.Join(copied, name)); err == nil {
			t.Errorf(".dockerignore lets %s through", name)
		}
	}
}
