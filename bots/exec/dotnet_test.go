//go:build long && linux

package exec

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

// buildCSharp runs a compiler in a copy of the .NET example, and returns its profile.
func buildCSharp(tb testing.TB, compiler string, arguments ...string) string {
	tb.Helper()
	cmd := exec.Command(testenv.Program(tb, compiler), arguments...)
	cmd.Dir, cmd.Env = tb.TempDir(), append(os.Environ(), "DOTNET_CLI_TELEMETRY_OPTOUT=1")
	if err := os.CopyFS(cmd.Dir, os.DirFS("../../examples/dotnet")); err != nil {
		tb.Fatal(err)
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("%v: %s", err, output)
	}
	return filepath.Join(cmd.Dir, "profile.yaml")
}

// The project makes the analysers' warnings errors, so building it lints it.
func buildDotnet(tb testing.TB) string {
	tb.Helper()
	return buildCSharp(tb, "dotnet", "build", "--disable-build-servers", "-c", "Release", "-o", "bin")
}

func wantPlay(r drivertest.Result, bots float64) {
	r.Want("bots_joined.count", bots, bots)
	r.Want("samples_rejected.count", 0, 0)
	r.Want("snapshots.rate", 14, 18)
	r.Want("player_ticks.rate", 58, 62)
	r.Want("input_queue_delay.mean", 10, 150)
}

func TestTheDotnetExample(t *testing.T) {
	profile := buildDotnet(t)
	t.Run("repeats", func(t *testing.T) {
		wantPlay(wantOneDigest(t, func() drivertest.Result { return runVirtual(t, profile, "bots=6", "duration=5s") }), 6)
	})
	t.Run("trades corrections for delay", func(t *testing.T) {
		play := func(decay float64) drivertest.Result {
			return runVirtual(t, profile, fmt.Sprint("options.vars.buffer_decay=", decay), "duration=8s")
		}
		cautious, eager := play(0.1), play(10)
		eager.Want("corrections.rate", 2*cautious.Figure("corrections.rate")+0.01, 20)
		cautious.Want("input_queue_delay.mean", 2*eager.Figure("input_queue_delay.mean"), 200)
	})
	t.Run("follows plans alone in a process, and rejoins", func(t *testing.T) {
		r := runVirtual(t, profile, "bots=2", "options.bots_per_process=1", "warmup=0s", "duration=5s", "stay=2s", "rejoin=true", "network={rtt: 80ms, loss: 30%}")
		r.Want("bots_joined.count", 4, 6)
		r.Want("corrections.count", 1, 1000) // Only a player who moves can be corrected.
	})
}

func TestTheDotnetExamplePlaysOnMono(t *testing.T) {
	profile := buildCSharp(t, "csc", "-warnaserror", "-nullable", "-define:LOADBOT", "-out:Game.exe", "*.cs")
	wantPlay(runVirtual(t, profile, "options.command=[mono, Game.exe, client]", `options.server=[mono, Game.exe, server, "{port}"]`, "bots=6", "duration=5s"), 6)
}
