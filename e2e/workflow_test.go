//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

const workflowPath = "../examples/github-actions/netcode.yml"

func TestActionlintAcceptsTheWorkflow(t *testing.T) {
	t.Parallel()
	lint := exec.Command(testenv.Program(t, "actionlint"), "-shellcheck", testenv.Program(t, "shellcheck"), workflowPath)
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// The workflow's own scripts run here, on a change that keeps the thresholds.
func TestWorkflowStopsARegressionAndSumsItUp(t *testing.T) {
	t.Parallel()
	runWorkflow(t, workflowPath)
}

func runWorkflow(t *testing.T, path string) {
	t.Helper()
	var workflow struct {
		Env  map[string]string
		Jobs map[string]struct{ Steps []struct{ Name, Run string } }
	}
	text, err := os.ReadFile(path)
	if err == nil {
		err = yaml.Unmarshal(text, &workflow)
	}
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	self, err := os.Executable()
	if err == nil {
		err = os.Symlink(self, filepath.Join(dir, "loadbot"))
	}
	if err != nil {
		t.Fatal(err)
	}
	env := append(os.Environ(), "PATH="+dir+":"+os.Getenv("PATH"), "GITHUB_STEP_SUMMARY=job.md", "LOADBOT_DURATION=3s", "LOADBOT_BOTS=4")
	for name, value := range workflow.Env {
		env = append(env, name+"="+value)
	}
	bash := testenv.Program(t, "bash")
	shell := func(script string, want int) {
		cmd := exec.Command(bash, "-e", "-c", script)
		cmd.Dir, cmd.Env = dir, env
		out, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != want {
			t.Fatalf("%s: %v, want exit code %d\n%s", script, err, want, out)
		}
	}

	shell(`loadbot run "$PROFILE" --seeds 20 --json > "$BASELINE"`, 0)
	env = append(env, "LOADBOT_CLIENT_MIN_BUFFER=3")
	for _, step := range workflow.Jobs["gate"].Steps {
		if step.Run != "" && !strings.HasPrefix(step.Run, "go install") {
			shell(step.Run, map[string]int{"Compare with the baseline": exitFail}[step.Name])
		}
	}
	shell(`grep "input_queue_delay.mean rose" job.md && grep "loadbot: pass" job.md`, 0)
}
