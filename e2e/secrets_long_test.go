//go:build unix && long

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNoCommandOfManyRunsGivesASecretAway(t *testing.T) {
	t.Parallel()
	wantNoLeak(t, []trial{
		{"run --seeds 2 --out out", "token_errors", true},
		{"tune --vary options.vars.speed=1,2 --seeds 1 --minimise token_errors.count --out out", "token_errors", true},
		{"capacity --max-bots 2 --out out", "token_errors", true},
		{"hunt --within rtt=1ms..2ms --runs 20 --out out", "token_errors", true},
	})
}

func TestAFoundProfileHasNoSecret(t *testing.T) {
	t.Parallel()
	p := start(t, "hunt --bots 2 --duration 3s --within rtt=10ms..400ms --runs 60 --no-thresholds --threshold rtt.mean<200ms --out out",
		"--set behaviour.env=[API_TOKEN=Zq12345qZ]").wait(exitFail)
	p.wantNoSecret()
	found, err := os.ReadFile(filepath.Join(p.cmd.Dir, "out", "found.yaml"))
	if err != nil || !strings.Contains(string(found), "{env.LOADBOT_SECRET_BEHAVIOUR_ENV_API_TOKEN}") {
		t.Errorf("got %v and:\n%s", err, found)
	}
}
