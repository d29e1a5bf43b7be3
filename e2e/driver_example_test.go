//go:build unix && long

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The example is a module of its own, so the compiler keeps it to public packages.
func TestTheGoDriverExample(t *testing.T) {
	const dir = "../examples/driver"
	// Reading the folder makes go test's cache notice a change in it.
	if _, err := os.ReadDir(dir); err != nil {
		t.Fatal(err)
	}
	inExample := func(t *testing.T, program string, args ...string) []byte {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), program, args...)
		var complaints strings.Builder
		cmd.Dir, cmd.Stderr = dir, &complaints
		output, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s%s", cmd, err, &complaints, output)
		}
		return output
	}
	binary := filepath.Join(t.TempDir(), "stroll")
	inExample(t, "go", "vet", ".")
	inExample(t, "go", "build", "-o", binary, ".")
	stroll := func(t *testing.T, into any, args ...string) {
		t.Helper()
		if err := json.Unmarshal(inExample(t, binary, append(args, "profile.yaml", "--json")...), into); err != nil {
			t.Fatal(err)
		}
	}

	t.Run("run", func(t *testing.T) {
		var stormy, again, calm struct {
			Digest  string
			Metrics map[string]struct{ Count int }
		}
		stroll(t, &stormy, "run")
		stroll(t, &again, "run", "--transport", "vnet")
		stroll(t, &calm, "run", "--network", "perfect")
		if stormy.Digest == "" || stormy.Digest != again.Digest {
			t.Errorf("one seed gave the digests %q and %q", stormy.Digest, again.Digest)
		}
		if stormy.Metrics["corrections"].Count == 0 || calm.Metrics["corrections"].Count != 0 || calm.Metrics["bots_joined"].Count != 12 {
			t.Errorf("with outages %v, and on a perfect network %v", stormy.Metrics, calm.Metrics)
		}
	})

	type sweep struct {
		Candidates [2]struct {
			Figures map[string]struct{ Low, High float64 }
		}
	}
	t.Run("tune shows that a faster decay trades corrections for delay", func(t *testing.T) {
		var s sweep
		stroll(t, &s, "tune", "--vary", "client.buffer_decay=1,4", "--seeds", "10")
		const corrections, delay = "corrections.rate", "input_queue_delay.mean"
		slower, faster := s.Candidates[0].Figures, s.Candidates[1].Figures
		if slower[corrections].High >= faster[corrections].Low || slower[delay].Low <= faster[delay].High {
			t.Errorf("the slower decay gives %v, and the faster %v", slower, faster)
		}
	})
	t.Run("the adaptive pacer learns the outages", func(t *testing.T) {
		var s sweep
		stroll(t, &s, "tune", "--vary", "client.pacer=adaptive,decay", "--seeds", "4")
		if adaptive, decay := s.Candidates[0].Figures["corrections.rate"], s.Candidates[1].Figures["corrections.rate"]; adaptive.High >= decay.Low {
			t.Errorf("corrections are %v with the adaptive pacer, and %v with decay", adaptive, decay)
		}
	})
}
