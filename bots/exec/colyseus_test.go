//go:build long && linux

package exec

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

// useNodeWithTypes puts first on the PATH a Node that runs TypeScript, which may come after an older one.
func useNodeWithTypes(t *testing.T) {
	t.Helper()
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if feature, _ := exec.Command(filepath.Join(dir, "node"), "-p", "process.features.typescript").Output(); strings.HasPrefix(string(feature), "strip") {
			t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
			return
		}
	}
	testenv.Missing(t, "Node 22.18 or later")
}

// installExample works outside the checkout, where Go will not walk the packages.
func installExample(t *testing.T, name string) (dir string, npm func(args ...string) error) {
	t.Helper()
	useNodeWithTypes(t)
	dir = t.TempDir()
	files, _ := filepath.Glob("../../examples/" + name + "/*.*") // fails only for a bad pattern
	if output, err := exec.Command("cp", append(files, dir)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	npm = func(args ...string) error {
		cmd := exec.Command("npm", args...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, t.Output(), t.Output()
		return cmd.Run()
	}
	if err := npm("ci", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund"); err != nil {
		t.Fatal(err)
	}
	return dir, npm
}

func TestColyseus(t *testing.T) {
	dir, npm := installExample(t, "colyseus")
	profile := filepath.Join(dir, "profile.yaml")
	t.Run("passes its type check and its linter", func(t *testing.T) {
		if err := npm("run", "check"); err != nil {
			t.Error(err)
		}
	})
	for push, corrections := range map[string][2]float64{"0": {0, 0}, "2": {0.35, 0.65}} {
		t.Run("100 bots over 4g, pushed every "+push+" s", func(t *testing.T) {
			testenv.Undisturbed(t, func(t *testenv.Attempt) {
				r := drivertest.Run(t, Driver, profile, "options.vars.push="+push, "warmup=4s", "duration=8s", "late_frames_allowed=100%")
				r.Want("bots_joined.count", 100, 100)
				r.Want("bots_dropped.count", 0, 0)
				r.Want("snapshots.rate", 10, 21)
				r.Want("corrections.rate", corrections[0], corrections[1])
				r.Want("retransmissions{direction=down}.count", 1, 1000)
				r.Want("stream_delay{direction=up}.p50", 35, 45)
			})
		})
	}
	t.Run("loss raises the gaps between snapshots", func(t *testing.T) {
		r := runVirtual(t, profile, "bots=8", "warmup=3s", "duration=8s", "join.over=100ms",
			"groups={clean: {bots: 4, network: {base: 4g, loss: 0%}}, lossy: {bots: 4, network: {base: 4g, loss: 4%, burst: 1}}}")
		r.Want("snapshot_gap{group=lossy}.p99", 1.25*r.Figure("snapshot_gap{group=clean}.p99"), 1000)
		r.Want("corrections.count", 0, 0)
	})
}
