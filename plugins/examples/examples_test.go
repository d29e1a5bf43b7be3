package examples

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/cli"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/resultfile"
)

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func write(t *testing.T, dir, name string, data []byte) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestExamplesAreShort(t *testing.T) {
	for _, path := range []string{"go/main.go", "python/chaser.py"} {
		if lines := bytes.Count(read(t, path), []byte("\n")); lines >= 60 {
			t.Errorf("%s has %d lines", path, lines)
		}
	}
}

func TestGoExamplePlaysAsASeparateModule(t *testing.T) {
	const module = "github.com/loadbot-project/loadbot"
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	write(t, dir, "main.go", read(t, "go/main.go"))
	write(t, dir, "go.sum", read(t, "../../go.sum"))
	// Our own requirements stand in for "go mod tidy", which needs the network.
	manifest := bytes.Replace(read(t, "../../go.mod"), []byte(module), []byte("example.com/camper"), 1)
	write(t, dir, "go.mod", fmt.Appendf(manifest, "require %s v0.0.0\nreplace %[1]s => %q\n", module, checkout))

	build := exec.CommandContext(t.Context(), testenv.Program(t, "go"), "build", "-mod=mod", "-buildvcs=false", "-o", "camper.exe")
	build.Dir, build.Env = dir, append(os.Environ(), "GOWORK=off", "GOPROXY=off")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	plays(t, dir, "[./camper.exe]")
}

func TestPythonExamplePlays(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"chaser.py", "loadbot_plugin_pb2.py"} {
		write(t, dir, name, read(t, "python/"+name))
	}
	// Debian's packages serve only its own Python, which may not be first on the PATH.
	for _, python := range []string{"python3", "/usr/bin/python3"} {
		if exec.Command(python, "-c", "import grpc, google.protobuf").Run() == nil {
			plays(t, dir, "["+python+", chaser.py]")
			return
		}
	}
	testenv.Missing(t, "Python with grpcio and protobuf (Debian: python3-grpcio and python3-protobuf)")
}

// plays checks that a plugin's bots fight, repeatably, and heed their parameter.
func plays(t *testing.T, dir, command string) {
	t.Helper()
	run := func(metres int) *result.Result {
		write(t, dir, "profile.yaml", fmt.Appendf(nil, "behaviour: {command: %s, params: {range: %d}}", command, metres))
		var stdout, stderr bytes.Buffer
		args := append([]string{"run", filepath.Join(dir, "profile.yaml")}, strings.Fields("--bots 12 --duration 10s --clock virtual --json")...)
		if code := cli.Run(t.Context(), args, cli.Streams{Out: &stdout, Err: &stderr}, drivers.Shipped()); code != 0 {
			t.Fatalf("exit code %d:\n%s%.2000s", code, &stderr, &stdout)
		}
		results, err := resultfile.Decode(&stdout, "the output")
		if err != nil {
			t.Fatal(err)
		}
		return results[0]
	}
	first, again, near := run(25), run(25), run(1)
	if hits := first.Metrics.Count("hits_confirmed"); hits < 50 {
		t.Errorf("its bots hit %d times", hits)
	}
	if first.Digest != again.Digest {
		t.Errorf("one seed gave the digests %s and %s", first.Digest, again.Digest)
	}
	if far, near := first.Metrics.Count("shots"), near.Metrics.Count("shots"); near >= far {
		t.Errorf("they fired %d times within 25 m, and %d times within 1 m", far, near)
	}
}
