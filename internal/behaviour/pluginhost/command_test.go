//go:build unix

package pluginhost_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
)

// Every test here also checks, through PluginDir, that no process is left.

func TestAPluginThatCannotStartExits2(t *testing.T) {
	for name, c := range map[string]struct {
		profile string
		phrases []string
	}{
		"missing": {"behaviour: {command: [./absent]}", []string{"profile.yaml:1", "plugin ./absent is missing"}},
		"not a plugin": {
			`behaviour: {command: [sh, -c, "printf 'no such %s' module >&2; exit 1"]}`,
			[]string{"is not a loadbot plugin", "exit status 1", "no such module"},
		},
		"another version": {
			`behaviour: {command: [sh, -c, "printf 'built in %s' 2031 >&2; echo '1|2|tcp|127.0.0.1:0|grpc'; sleep 60"]}`,
			[]string{"speaks version 2 of the plugin protocol, and this loadbot speaks version 1", "built in 2031"},
		},
		"lacks the behaviour": {rogue("flod", "0s"), []string{`rogue has no behaviour "flod": did you mean "flood"?`, "rogue is ready"}},
		"bad parameter":       {rogue("none", "30"), []string{"profile.yaml:1", "behaviour none: parameter after: "}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if s := start(t, c.profile, "run").exits(2, c.phrases...); s.has("out/result.json") {
				t.Error("it saved a result, though nothing ran")
			}
		})
	}
}

func TestAPluginThatCrashesMakesTheRunInvalid(t *testing.T) {
	for _, clock := range []string{"virtual", "real"} {
		t.Run(clock, func(t *testing.T) {
			t.Parallel()
			start(t, rogue("crash", "1s"), "run", "--clock", clock, "--duration", "1m").
				cutShort("rogue crashed (exit status 7)", "out of cheese")
		})
	}
}

func TestNonsenseMakesTheRunInvalid(t *testing.T) {
	for trick, phrase := range map[string]string{
		"nan-aim":     "steps[0].aim.point is (0, NaN, 0)",
		"unknown-bot": "plans[0].bot is 123456",
		"huge-plan":   "steps is longer than the limit of 1024",
	} {
		t.Run(trick, func(t *testing.T) {
			t.Parallel()
			start(t, rogue(trick, "1s"), "run", "--clock", "virtual", "--duration", "1m").
				cutShort("behaviour " + trick + " made a bad plan: " + phrase)
		})
	}
}

func TestASlowPluginDelaysNoTick(t *testing.T) {
	t.Parallel()
	// One call takes 3 s, so a bot that waited for it would be 3 s late.
	s := start(t, rogue("slow", "1s"), "run", "--set", "join.over=0s").exits(0, "of the plans")
	if late, worst := s.figure("plans_late.count"), s.figure("bot_lateness.max"); late < 1 || worst > 2500 {
		t.Errorf("%v plans were late, and a bot by %v ms", late, worst)
	}
}

func TestAFloodOfLogsTakesBoundedMemory(t *testing.T) {
	t.Parallel()
	calm := start(t, rogue("none", "0s"), "run", "--clock", "virtual").exits(0)
	flooded := start(t, rogue("flood", "0s"), "run", "--clock", "virtual", "--duration", "5s").exits(0)
	if extra := flooded.result().Cost.MaxRSSBytes - calm.result().Cost.MaxRSSBytes; extra > pluginhost.FloodBytes/4 {
		t.Errorf("the flood took %d more bytes", extra)
	}
	if said := flooded.stderr.String(); !flooded.has("flooded") || strings.Contains(said, "rogue is ready") {
		t.Errorf("there was no flood, or the log was shown without --verbose:\n%.1000s", said)
	}
}

func TestVerboseShowsTheLogAndAPluginSeesNoSecrets(t *testing.T) {
	t.Parallel()
	s := start(t, rogue("none", "0s"), "run", "--clock", "virtual", "--verbose", "--set", "behaviour.env=[MY_TOKEN]").
		exits(0, "rogue: rogue is ready", "rogue: MY_TOKEN=***", "rogue: PATH=")
	if strings.Contains(s.stderr.String(), "CI_SECRET") {
		t.Errorf("the plugin saw a secret:\n%s", &s.stderr)
	}
}

func TestNoPluginOutlivesASignal(t *testing.T) {
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			// The plugin is stuck in a call, and has a child of its own.
			s := start(t, rogue("wait", "0s"), "run", "--duration", "1m")
			pluginhost.Eventually(t, "the plugin is asked for a plan", func() bool { return s.has("tricked") })
			if err := s.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			s.exits(code)
		})
	}
}

func TestOnlyRunningStartsAPlugin(t *testing.T) {
	t.Parallel()
	ran := start(t, rogue("none", "0s"), "run", "--clock", "virtual").exits(0)
	if err := os.Remove(filepath.Join(ran.Dir, "alive")); err != nil {
		t.Fatalf("the run left no trace of its plugin: %v", err)
	}
	saved := filepath.Join(ran.Dir, "out")
	for _, args := range [][]string{{"check", "profile.yaml"}, {"report", saved}, {"compare", saved, saved}} {
		if s := start(t, rogue("none", "0s"), args...).exits(0); s.has("alive") || ran.has("alive") {
			t.Errorf("%s started the plugin", args[0])
		}
	}
}

func TestTheDigestIsTheSameInAndOutOfProcess(t *testing.T) {
	t.Parallel()
	const profile = `clock: virtual
groups:
  a: {bots: 6, behaviour: {name: skirmish, process: %[1]t}}
  b: {bots: 6, behaviour: {name: skirmish, process: %[1]t, params: {error: %[2]v}}, stay: 3s, rejoin: true}
  c: {bots: 3, behaviour: {name: masher, process: %[1]t}, client: {render_rate: 30Hz}}
  d: {bots: 3, behaviour: {name: sniper, process: %[1]t}}
  e: {bots: 6, behaviour: {name: sequence, process: %[1]t, params: {restart_on: hurt, steps: [{aim: enemy, hold: forward, fire: 1s..2s}]}}}
`
	digest := func(process bool, aimError float64) string {
		s := start(t, fmt.Sprintf(profile, process, aimError), "run", "--bots", "24", "--duration", "6s").exits(0)
		if s.figure("hits_confirmed.count") == 0 {
			t.Error("nobody was hit, so little was compared")
		}
		return s.result().Digest
	}
	inside, outside, other := digest(false, 1), digest(true, 1), digest(true, 1.1)
	if inside == "" || inside != outside || other == outside {
		t.Errorf("in process %s, out of process %s, with another parameter %s", inside, outside, other)
	}
}

func TestListBehaviours(t *testing.T) {
	t.Parallel()
	start(t, "", "list", "behaviours").exits(0,
		"idle stands still", "hold how long each direction is held (duration range, at least 1 tick, default 200ms..500ms)")
	start(t, "", "list", "behaviors", "--plugin", pluginhost.Self, "--", "careless").exits(0,
		"panic has a bug maxRange how far it shoots (number, at least 1, default 10) nan has a bug")
	start(t, "", "list", "behaviours", "--plugin", pluginhost.Self, "--json", "--verbose", "--env", "MY_TOKEN", "--", "rogue").exits(0,
		`{ "name": "after", "type": "duration", "description": "", "default": "0s" }`, "MY_TOKEN=shared")
	start(t, "", "list", "behaviours", "--plugin", "sh -c false").exits(2, "is not a loadbot plugin")
}
