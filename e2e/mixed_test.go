//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

// The programs are loadbots that play one bot each, so they speak the arena's protocol.
const mixedProfile = `
duration: 3s
join: {over: 0s}
late_frames_allowed: 100%%
network: {rtt: 40ms}
groups:
  cheap: {bots: 4}
  real:
    bots: 2
    driver: exec
    options: {command: [%q, run, --target, "{address}", --bots, "1", --duration, 1m, --no-thresholds]}
thresholds: ["inputs_run{group=cheap}.rate > 40", "packets_down{group=real}.rate > 10"]
`

func TestArenaBotsAndProgramsPlayOneMatch(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	must(t, err)
	profile := filepath.Join(t.TempDir(), "mixed.yaml")
	must(t, os.WriteFile(profile, fmt.Appendf(nil, mixedProfile, self), 0o666))
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		var res struct {
			Groups map[string]struct{ Metrics map[string]figures }
		}
		start(t, "run --json", profile).wait(0).decode(&res)
		if cheap, programs := res.Groups["cheap"].Metrics, res.Groups["real"].Metrics; cheap["bots_joined"].Count != 4 || programs["bots_joined"].Count != 2 {
			t.Errorf("%v bots and %v programs joined", cheap["bots_joined"].Count, programs["bots_joined"].Count)
		}
	})
	start(t, "run --threshold corrections.rate<1", profile).wait(exitBadInput).says(`does not measure corrections for the group "real"`)
}
