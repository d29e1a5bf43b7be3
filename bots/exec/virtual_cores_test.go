//go:build long && linux

package exec

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	scripts "github.com/loadbot-project/loadbot/bots/script"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/run"
)

// oneAtATime keeps clients from running ahead.
const oneAtATime = `options.direct=["127.0.0.1:9"]`

func runOnCores(tb testing.TB, cores int, profile string, settings ...string) *result.Result {
	tb.Helper()
	test, err := drivertest.Prepare(drivertest.WithStarter{Driver: scripts.Driver, Starter: Driver}, profile, slices.Concat(settings, []string{"clock=virtual"})...)
	if err != nil {
		tb.Fatal(err)
	}
	r, err := test.Run(tb.Context(), run.Options{Workers: cores})
	if err != nil {
		tb.Fatal(err)
	}
	if joined, _ := rule.Value(r, "bots_joined.count"); joined == 0 || r.Digest == "" {
		tb.Fatalf("nobody played: %v %q", r.Reasons, r.Notes)
	}
	return r
}

func TestProgramsGiveOneDigestOnAnyCores(t *testing.T) {
	testenv.Program(t, "python3")
	write := func(name, text string) string {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	c, recording := buildC(t), write("rtt.csv", "rtt_ms\n90\n24\n150\n")
	pinger := write("ping.js", "export default (bot) => { const socket = bot.udp(); setInterval(() => socket.send(new Uint8Array(1)), 30) }")
	const jittery = "network={rtt: 80ms, jitter: 15ms, loss: 5%, duplicate: 5%}"
	tcp := []string{"options.protocol=tcp", `options.server=[python3, echo.py, "{port}", tcp]`, jittery}
	for name, test := range map[string]struct {
		profile  string
		settings []string
		// surprises says that a client is told what its bot could not foresee, and so learns of it late.
		surprises bool
	}{
		"no delay":    {profile: c},
		"tiny delay":  {profile: c, settings: []string{"network={rtt: 300us, jitter: 50us}"}},
		"corruption":  {profile: c, settings: []string{"network={rtt: 80ms, jitter: 5ms, distribution: normal, down: {corrupt: 5%}}"}},
		"events":      {profile: c, settings: []string{"network={rtt: 100ms, events: [{every: 500ms, for: 200ms, rtt: 10ms, rebind: true}]}"}},
		"a recording": {profile: c, settings: []string{fmt.Sprintf("network={recording: %q}", recording)}},
		"two servers": {profile: c, settings: []string{jittery, "options.bots_per_server=2"}},
		"plans and rejoins": {profile: c, settings: []string{
			jittery, `options.command=[./client, "{host}", "{port}", "{seed}", --plans]`, "options.plans=true", "behaviour=strafe", "stay=700ms", "rejoin=true",
		}},
		"TCP":                    {profile: pingProfile, settings: append([]string{`options.command=[python3, ping.py, "{port}", tcp, threads]`}, tcp...)},
		"bursts on TCP":          {profile: pingProfile, settings: append([]string{`options.command=[python3, burst.py, "{port}", "1", "100000"]`}, tcp...)},
		"every socket":           {profile: linksProfile, settings: []string{acting("{target_host}", "{target_port}", "everywhere"), "bots=2", "duration=4s"}},
		"clients that exit":      {profile: pingProfile, settings: append([]string{`options.command=[python3, briefly.py, "1.3", ping.py, "{port}", tcp, select]`}, tcp...)},
		"a server that exits":    {profile: pingProfile, surprises: true, settings: []string{`options.server=[python3, briefly.py, "1.3", echo.py, "{port}", udp]`}},
		"mixed groups":           {profile: pingProfile, settings: []string{jittery, fmt.Sprintf("groups={programs: {bots: 2}, scripts: {bots: 2, driver: script, options: {script: %q}}}", pinger)}},
		"many bots to a process": {profile: godotProfile, surprises: true, settings: []string{"options.bots_per_process=2", "warmup=1s"}},
	} {
		t.Run(name, func(t *testing.T) {
			if test.profile == godotProfile {
				testenv.Program(t, "godot3-server")
			}
			settings := append([]string{"bots=3", "duration=2s"}, test.settings...)
			one := runOnCores(t, 1, test.profile, settings...).Digest
			if five := runOnCores(t, 5, test.profile, settings...).Digest; five != one {
				t.Errorf("one core gave %s, and five gave %s", one, five)
			}
			if test.surprises {
				return
			}
			if inTurn := runOnCores(t, 1, test.profile, append(settings, oneAtATime)...).Digest; inTurn != one {
				t.Errorf("clients that run ahead gave %s, and clients that do not gave %s", one, inTurn)
			}
		})
	}
}

func TestClientsThatAreDueWithinTheLookaheadRunAtOnce(t *testing.T) {
	testenv.Program(t, "python3")
	r := runOnCores(t, 2, pingProfile, "warmup=0s", fmt.Sprintf(`options.command=[python3, meet.py, "{port}", "{bot}", %q]`, t.TempDir()))
	if met, _ := rule.Value(r, "rtt.count"); met != 2 {
		t.Errorf("%v of 2 clients met the other: %q", met, r.Run.Faults)
	}
}
