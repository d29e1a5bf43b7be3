//go:build long && linux

package exec

import (
	"bytes"
	"context"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	recording "github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/run"
)

func TestTheGodotExampleTradesCorrectionsForDelay(t *testing.T) {
	testenv.Program(t, "godot3-server")
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		r := drivertest.Run(t, Driver, "../../examples/godot/profile.yaml", "options.bots_per_process=12", "options.bots_per_server=12",
			"groups={cautious: {options: {vars: {buffer_decay: 0}}}, eager: {options: {vars: {buffer_decay: 20}}}}",
			"network={rtt: 80ms, jitter: 10ms, events: [{from: 2s, until: 7s, loss: 25%}]}", "duration=8s")
		r.Want("bots_joined.count", 24, 24)
		r.Want("bots_dropped.count", 0, 0)
		r.Want("samples_rejected.count", 0, 0)
		// The groups play at once, so a busy machine slows both alike. The delay is measured at the server.
		r.Want("corrections{group=cautious}.rate", 0, r.Figure("corrections{group=eager}.rate"))
		r.Want("input_queue_delay{group=eager}.mean", 1, r.Figure("input_queue_delay{group=cautious}.mean"))
	})
}

const isolatedVariable = "LOADBOT_TEST_ISOLATED"

// isolated reports whether the test has a network of its own, with only a
// loopback. If not, it runs the test again in such a one.
func isolated(t *testing.T) bool {
	t.Helper()
	ip := testenv.Program(t, "ip")
	if os.Getenv(isolatedVariable) != "" {
		if output, err := exec.Command(ip, "link", "set", "lo", "up").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return true
	}
	var output bytes.Buffer
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), isolatedVariable+"=1"), &output, &output
	again.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if again.Start() != nil {
		testenv.Missing(t, "the right to make a network namespace")
	}
	if err := again.Wait(); err != nil {
		t.Error(err)
	}
	t.Log(output.String())
	if bytes.Contains(output.Bytes(), []byte("--- SKIP")) {
		t.SkipNow()
	}
	return false
}

func TestOpenArenasCorrectionsAreTheMissesInItsLogs(t *testing.T) {
	testenv.Program(t, "/usr/lib/ioquake3/ioquake3")
	if !isolated(t) {
		return
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../examples/openarena")); err != nil {
		t.Fatal(err)
	}
	test, err := drivertest.Prepare(Driver, filepath.Join(dir, "profile.yaml"), "duration=2m", "join.timeout=1m", "client.timeout=1m")
	if err != nil {
		t.Fatal(err)
	}
	logs := func() (all []byte) {
		for _, client := range []string{"client0", "client1"} {
			log, _ := os.ReadFile(filepath.Join(dir, "home", client, "baseoa", "qconsole.log"))
			all = append(all, log...)
		}
		return all
	}

	// The logs tell no time. So the clients stop logging misses before the run
	// ends, and all that they logged lies within it.
	ctx, end := context.WithCancel(t.Context())
	defer end()
	quieted, settled := false, 0
	res, err := test.Run(ctx, run.Options{Progress: func(p recording.Progress) {
		if !quieted && p.Connected == 2 && p.Corrections >= 10 {
			next := filepath.Join(dir, "next.cfg")
			quieted = os.WriteFile(next, []byte("cg_showmiss 0; wait 20; echo all quiet\n"), 0o600) == nil && os.Rename(next, filepath.Join(dir, "baseoa", "play.cfg")) == nil
		}
		if bytes.Count(logs(), []byte("all quiet")) == 2 {
			settled++
			if settled > 3 {
				end()
			}
		}
	}})
	if err != nil || settled == 0 {
		t.Fatalf("the clients never got that far: %v, %+v\n%s", err, res, logs())
	}

	misses, furthest := regexp.MustCompile(`Prediction miss: (\S+)`).FindAllSubmatch(logs(), -1), 0.0
	for _, miss := range misses {
		inches, _ := strconv.ParseFloat(string(miss[1]), 64)
		furthest = max(furthest, inches*0.0254)
	}
	res = res.WithLeftOut()
	count, _ := rule.Value(res, "corrections.count")
	distance, _ := rule.Value(res, "correction_distance.max")
	t.Logf("the logs have %d misses of up to %.3f m, and the result %v of up to %.3f m", len(misses), furthest, count, distance)
	if count != float64(len(misses)) || math.Abs(distance-furthest) > 0.001+furthest/100 {
		t.Error("they differ")
	}
}
