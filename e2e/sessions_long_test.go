//go:build unix && long

package e2e

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

type counted struct {
	Metrics map[string]struct{ Count int }
}

func TestTheMatchmakerExample(t *testing.T) {
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		example, _ := filepath.Abs("../examples/matchmaker")
		program := filepath.Join(t.TempDir(), "matchmaker")
		if out, err := exec.Command("go", "build", "-o", program, example).CombinedOutput(); err != nil {
			t.Fatalf("go build: %v\n%s", err, out)
		}
		servers := []served{serve(t), serve(t), serve(t)}
		matchmaker := exec.CommandContext(t.Context(), program, "-listen", "127.0.0.1:0", servers[0].address, servers[1].address, servers[2].address)
		matchmaker.Dir = example
		output, err := matchmaker.StdoutPipe()
		must(t, err)
		must(t, matchmaker.Start())
		t.Cleanup(func() { _ = matchmaker.Wait() }) // it is killed
		line, err := bufio.NewReader(output).ReadString('\n')
		must(t, err)

		var res struct {
			counted
			Targets map[string]counted
		}
		variable := []string{"env", "MATCHMAKER=http://" + strings.Fields(line)[2]}
		startUnder(t, variable, "run --json --set stay=1s", filepath.Join(example, "profile.yaml"), unhurried).wait(0, exitInvalid).decode(&res)
		if joined := res.Metrics["bots_joined"].Count; joined != 120 || len(res.Targets) != 3 {
			t.Errorf("%d bots joined %d targets", joined, len(res.Targets))
		}
		for _, s := range servers {
			figures, seen := res.Targets[s.address].Metrics, int(s.live("bots_joined_total"))
			s.stop()
			if figures["bots_joined"].Count > seen || figures["rtt"].Count == 0 {
				t.Errorf("%s seated %d bots, and its figures are %v", s.address, seen, figures)
			}
		}
	})
}

func TestBotsWithRetriesComeBackAfterARestart(t *testing.T) {
	first := serve(t)
	run := first.play("--bots 24 --duration 2m --metrics :0 --set rejoin=true --set rejoin_after=200ms --set join.timeout=500ms --set join.retries=1000")
	run.reaches("bots_joined_total", 24)
	first.stop()
	run.reaches("join_retries_total", 48)
	second := serve(t, "--listen", first.address)
	run.reaches("bots_joined_total", 48)

	var res struct {
		counted
		Timeline []counted
	}
	run.stop().decode(&res)
	second.stop()
	// The timeline has the first joins, then retries, and then the rush.
	retried, rush := false, 0
	for _, point := range res.Timeline {
		if retried = retried || point.Metrics["join_retries"].Count > 0; retried {
			rush += point.Metrics["bots_joined"].Count
		}
	}
	if failed := res.Metrics["bots_failed"].Count; failed > 0 || rush < 24 {
		t.Errorf("%d bots failed, and the timeline shows %d coming back", failed, rush)
	}
}
