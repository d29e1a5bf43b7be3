// Command release builds loadbot's release archives and their checksums.
//
//	go run ./internal/dev/release [-version v1.2.3] [-out dist] [-platforms linux/amd64,...]
//
// The same commit and Go version give the same bytes.
package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	module       = "github.com/loadbot-project/loadbot"
	allPlatforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"
)

var versionForm = regexp.MustCompile(`^\w[\w.+-]*$`)

func main() {
	version := flag.String("version", "", `the version; left out, what "git describe" says`)
	out := flag.String("out", "dist", "the folder for the archives")
	platforms := flag.String("platforms", allPlatforms, "what to build for")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "release: %q is not a flag: a version follows -version\n", flag.Arg(0))
		os.Exit(2)
	}
	if err := buildAll(*version, *out, strings.Split(*platforms, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

// A release is the checkout, as its archives describe it.
type release struct {
	root, version, commit string
	committed             time.Time
}

func buildAll(version, out string, platforms []string) error {
	r, err := describeCheckout(version)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range platforms {
		name, archive, err := r.build(platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o666); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Printf("%s  %.1f MB\n", filepath.Join(out, name), float64(len(archive))/1e6)
	}
	return os.WriteFile(filepath.Join(out, "checksums.txt"), sums.Bytes(), 0o666)
}

func describeCheckout(version string) (r release, err error) {
	git := func(args ...string) (text string) {
		if err == nil {
			text, err = output(exec.Command("git", args...))
		}
		return text
	}
	r.root, r.commit = git("rev-parse", "--show-toplevel"), git("rev-parse", "HEAD")
	r.version = cmp.Or(version, git("describe", "--tags", "--always", "--dirty"))
	stamp := git("log", "-1", "--format=%ct")
	if err != nil {
		return r, err
	}
	if !versionForm.MatchString(r.version) {
		return r, fmt.Errorf("the version %q cannot be part of a file's name: give one such as -version v1.2.3", r.version)
	}
	seconds, err := strconv.ParseInt(stamp, 10, 64)
	r.committed = time.Unix(seconds, 0).UTC()
	return r, err
}

// build gives one platform's archive and its name.
func (r release) build(platform string) (name string, archive []byte, err error) {
	goos, goarch, _ := strings.Cut(platform, "/")
	if goos == "" || goarch == "" {
		return "", nil, fmt.Errorf("expected platforms such as %s", allPlatforms)
	}
	goTool := func(args ...string) (string, error) {
		cmd := exec.Command("go", args...)
		// The compiler spends less of its time collecting garbage with a higher GOGC.
		cmd.Dir, cmd.Env = r.root, append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch, "GOGC=400")
		return output(cmd)
	}
	program, ending, pack := "loadbot", ".tar.gz", tarball
	if goos == "windows" {
		program, ending, pack = "loadbot.exe", ".zip", zipped
	}

	scratch, err := os.MkdirTemp("", "loadbot-release-")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(scratch)
	binary := filepath.Join(scratch, program)
	stamps := fmt.Sprintf("-X %[1]s/internal/cli.version=%[2]s -X %[1]s/internal/cli.commit=%[3]s", module, r.version, r.commit)
	// The linker drops debugging information, so the compiler need not make it.
	if _, err := goTool("build", "-trimpath", "-buildvcs=false", "-gcflags=all=-dwarf=false", "-ldflags=-s -w "+stamps, "-o", binary, "./cmd/loadbot"); err != nil {
		return "", nil, err
	}

	notices, err := licences(goTool)
	if err != nil {
		return "", nil, err
	}
	files := []file{{"THIRD_PARTY_LICENCES.txt", 0o644, notices}}
	for _, path := range []string{filepath.Join(r.root, "LICENSE"), filepath.Join(r.root, "README.md"), binary} {
		f := file{name: filepath.Base(path), mode: 0o644}
		if path == binary {
			f.mode = 0o755
		}
		if f.data, err = os.ReadFile(path); err != nil {
			return "", nil, err
		}
		files = append(files, f)
	}
	archive, err = pack(files, r.committed)
	return fmt.Sprintf("loadbot_%s_%s_%s%s", r.version, goos, goarch, ending), archive, err
}

// output runs cmd. Its error holds what the program complained of.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", cmd.Args[0], cmd.Args[1], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(stdout)), nil
}
