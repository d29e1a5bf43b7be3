//go:build linux && long

package install

import (
	"archive/zip"
	"bytes"
	"debug/buildinfo"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

type build struct{ Version, Commit string }

func head(t *testing.T, repository string) string {
	t.Helper()
	return strings.TrimSpace(run(t, "git", "-C", repository, "rev-parse", "HEAD"))
}

// wantMainJob runs an installed loadbot in an empty folder, with no variables.
func wantMainJob(t *testing.T, loadbot string) {
	t.Helper()
	p := command(t, loadbot, "run", "--json", "--bots=24", "--duration=3s", "--set=late_frames_allowed=100%", "--no-thresholds", "--out=results")
	p.Env = []string{}
	wantPlayed(t, p.start().wait(0), 24)
	for _, name := range []string{"result.json", "summary.md", "junit.xml"} {
		if info, err := os.Stat(filepath.Join(p.Dir, "results", name)); err != nil || info.Size() == 0 {
			t.Errorf("%s is missing or empty: %v", name, err)
		}
	}
}

func TestAReleaseArchiveRunsInAnEmptyFolder(t *testing.T) {
	loadbot := unpack(t, t.TempDir())
	isolate(t)
	b := decode[build](t, run(t, loadbot, "version", "--json"))
	if named, _ := filepath.Glob(filepath.Join(dist(t), "loadbot_"+b.Version+"_linux_*")); len(named) == 0 || b.Commit != head(t, checkout) {
		t.Errorf("the binary is %+v, want its archive's version and the checkout's commit", b)
	}
	wantMainJob(t, loadbot)
}

func TestEachPlatformHasItsArchiveAndChecksum(t *testing.T) {
	if os.Getenv(distVariable) == "" {
		testenv.Missing(t, "the archives of all platforms, in the folder that "+distVariable+" names")
	}
	checked := command(t, "sha256sum", "--check", "--strict", "checksums.txt").in(dist(t)).start().wait(0)
	for _, goos := range []string{"linux", "darwin", "windows"} {
		for _, goarch := range []string{"amd64", "arm64"} {
			ending, program := ".tar.gz", "loadbot"
			if goos == "windows" {
				ending, program = ".zip", "loadbot.exe"
			}
			archive := archiveFor(t, goos+"_"+goarch+ending)
			if !strings.Contains(checked, filepath.Base(archive)+": OK") {
				t.Errorf("%s has no checksum", archive)
			}
			files := open(t, archive)
			if names, _ := fs.Glob(files, "*"); !slices.Equal(names, []string{"LICENSE", "README.md", "THIRD_PARTY_LICENCES.txt", program}) {
				t.Errorf("%s holds %q", archive, names)
			}
			binary, err := fs.ReadFile(files, program)
			must(t, err)
			info, err := buildinfo.Read(bytes.NewReader(binary))
			must(t, err)
			for key, value := range map[string]string{"GOOS": goos, "GOARCH": goarch, "CGO_ENABLED": "0"} {
				if !slices.Contains(info.Settings, debug.BuildSetting{Key: key, Value: value}) {
					t.Errorf("%s was not built with %s=%s", archive, key, value)
				}
			}
			licences, err := fs.ReadFile(files, "THIRD_PARTY_LICENCES.txt")
			must(t, err)
			for _, module := range info.Deps {
				if !bytes.Contains(licences, []byte(module.Path+" "+module.Version)) {
					t.Errorf("%s lacks the licence of %s", archive, module.Path)
				}
			}
		}
	}
}

func open(t *testing.T, archive string) fs.FS {
	t.Helper()
	if filepath.Ext(archive) == ".zip" {
		files, err := zip.OpenReader(archive)
		must(t, err)
		t.Cleanup(func() { files.Close() })
		return files
	}
	dir := t.TempDir()
	run(t, "tar", "-xzf", archive, "-C", dir)
	return os.DirFS(dir)
}

func TestGoInstallFromAGitURLRunsInAnEmptyFolder(t *testing.T) {
	const module, tag = "github.com/loadbot-project/loadbot", "v0.99.0"
	dist(t) // its build leaves the dependencies compiled
	// Go reads more go.mod files to install a module than to build it.
	run(t, "go", "mod", "-C", checkout, "graph")
	downloads := filepath.Join(strings.TrimSpace(run(t, "go", "env", "GOMODCACHE")), "cache", "download")
	isolate(t)

	// The checkout may be shallow, so its tree becomes a repository of one commit.
	repository := t.TempDir()
	git := func(args ...string) {
		run(t, "git", append([]string{"-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	}
	git("init", "-q")
	run(t, "git", "-C", checkout, "checkout-index", "--all", "--prefix="+repository+"/")
	git("add", "--all")
	git("commit", "-qm", "A release")
	git("tag", tag)
	git("commit", "-qm", "A later change", "--allow-empty")

	bin, modules := t.TempDir(), t.TempDir()
	install := func(version string) string {
		// With the flags of a release, only loadbot's own packages are compiled again.
		command(t, "go", "install", "-trimpath", "-gcflags=all=-dwarf=false", "-ldflags=-s -w", module+"/cmd/loadbot@"+version).with(
			"GOBIN="+bin, "CGO_ENABLED=0", "GOMODCACHE="+modules, "GOFLAGS=-modcacherw",
			"GOPROXY=file://"+downloads, "GONOPROXY="+module, "GOSUMDB=off",
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+repository+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
			"GIT_ALLOW_PROTOCOL=file",
		).start().wait(0)
		return filepath.Join(bin, "loadbot")
	}

	loadbot := install(tag)
	if got, want := run(t, loadbot, "version"), "loadbot "+tag+" (commit tagged "+tag+","; !strings.HasPrefix(got, want) {
		t.Errorf("version says %q, want it to begin %q", got, want)
	}
	wantMainJob(t, loadbot)

	commit := head(t, repository)[:12]
	if b := decode[build](t, run(t, install(commit), "version", "--json")); b.Commit != commit || !strings.HasPrefix(b.Version, "v0.99.1-0.") {
		t.Errorf("installed at %s, the binary is %+v", commit, b)
	}
}
