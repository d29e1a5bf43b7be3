//go:build long

package exec

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/result"
)

// buildC returns the profile of the C example, beside its programs.
func buildC(tb testing.TB) string {
	tb.Helper()
	compiler, dir := testenv.Program(tb, "cc", "gcc", "clang"), tb.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../examples/exec")); err != nil {
		tb.Fatal(err)
	}
	for _, name := range []string{"client", "server"} {
		program := filepath.Join(dir, name)
		if output, err := exec.Command(compiler, "-Wall", "-Wextra", "-Werror", "-o", program, program+".c").CombinedOutput(); err != nil {
			tb.Fatalf("%v\n%s", err, output)
		}
	}
	return filepath.Join(dir, "profile.yaml")
}

func TestTheCExample(t *testing.T) {
	profile := buildC(t)
	// The verdict itself may be invalid on a busy machine, so a test that is not Undisturbed looks at its grounds.
	play := func(tb testing.TB, passes bool, settings ...string) drivertest.Result {
		tb.Helper()
		r := drivertest.Run(tb, Driver, profile, append(settings, "duration=3s")...)
		r.Want("bots_joined.count", 24, 24)
		r.Want("samples_rejected.count", 0, 0)
		if r.Has(result.BrokenRule) == passes || r.Has(result.LostBots, result.NoSamples, result.Unproven, result.Fault) {
			tb.Errorf("the verdict is %s: %v", r.Verdict, r.Reasons)
		}
		return r
	}

	t.Run("a perfect network passes", func(t *testing.T) {
		testenv.Undisturbed(t, func(t *testenv.Attempt) {
			r := play(t, true)
			r.Want("corrections.rate", 0, 0.5)
			if r.Verdict != result.Pass {
				t.Errorf("the verdict is %s: %v", r.Verdict, r.Reasons)
			}
		})
	})
	t.Run("a lossy one breaks the threshold", func(t *testing.T) {
		testenv.Undisturbed(t, func(t *testenv.Attempt) {
			r := play(t, false, "network={rtt: 60ms, loss: 5%}")
			// Of 60 inputs a second 3 are lost, and 8 in 9 of those were moves.
			r.Want("corrections{cause=lost_input}.rate", 1.5, 4)
			r.Want("inputs_skipped.rate", 2, 4.5)
			r.Want("input_latency.min", 60-slack, 200)
		})
	})
	t.Run("behaviours drive the clients", func(t *testing.T) {
		planned := []string{`options.command=[./client, "{host}", "{port}", "{seed}", --plans]`, "options.plans=true", "network={loss: 5%}"}
		// Only a player who moves can be corrected.
		play(t, true, append(planned, "behaviour=idle")...).Want("corrections.count", 0, 0)
		play(t, false, append(planned, "behaviour=strafe")...)
	})
}
