package profiles

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/syntax"
)

func TestFlagsBeatVariablesWhichBeatTheFile(t *testing.T) {
	const text = "client: {window: 1, min_buffer: 1, redundancy: 1}"
	t.Setenv("LOADBOT_CLIENT_WINDOW", "2")
	t.Setenv("LOADBOT_CLIENT_MIN_BUFFER", "2")
	t.Setenv("LOADBOT_CLIENT_REDUNDANCY", "")
	if c := mustLoad(t, text, "client.window=3").Groups[0].Client; c.Window != 3 || c.MinBuffer != 2 || c.Redundancy != 1 {
		t.Errorf("got %+v", c)
	}
	p, err := Load(Request{Name: "-", Stdin: strings.NewReader(text)})
	if err != nil || p.Groups[0].Client.Window != 1 {
		t.Errorf("variables were read unasked: %v", err)
	}
}

func TestEveryKeyHasAVariableAndASetting(t *testing.T) {
	source, err := Load(Request{Name: "testdata/everything.yaml"})
	if err != nil {
		t.Fatal(err)
	}
	const base = `client: {max_buffer: 20, pause: {for: 1ms}}
phases: {peak: {}}
watch: {prometheus: {url: "http://127.0.0.1:1", metrics: {a: b}}, pprof: {url: "http://127.0.0.1:1"}}`
	tree := newWriter(source).tree()
	for _, key := range Keys() {
		t.Run(key, func(t *testing.T) {
			v := tree.At("groups.train." + key)
			if v == nil {
				v = tree.At(key)
			}
			value, special := map[string]string{
				"target": "game.test:1", "network": "4g", "transport": "direct", "data": "a.csv", "source": "127.0.0.2",
				"join.retries": "1", "join.retry_after": "3s", "rejoin_after": "3s", "scale": "false", "labels": "{build: a}",
				"watch.pid": "1", "watch.prometheus.url": "http://127.0.0.1:2", "watch.prometheus.every": "2s",
				"watch.pprof.url": "http://127.0.0.1:2", "watch.pprof.phase": "peak",
			}[key]
			if !special {
				value = string(syntax.JSON(v))
			}
			untouched, fromFlag := mustLoad(t, base), mustLoad(t, base, key+"="+value)
			if resolved(t, untouched) == resolved(t, fromFlag) {
				t.Errorf("%s changed nothing", value)
			}
			t.Setenv("LOADBOT_"+strings.ToUpper(strings.ReplaceAll(key, ".", "_")), value)
			assertSame(t, fromFlag, mustLoad(t, base))
		})
	}
}

func TestVariables(t *testing.T) {
	t.Setenv("LOADBOT_BEHAVIOR", "idle")
	t.Setenv("LOADBOT_DURATON", "1s")
	for _, others := range []string{"LOADBOT_BOT", "LOADBOT_BOT_SEED", "LOADBOT_SERVER_PORT", "LOADBOT_SRC", "LOADBOT_BOTS_PER_PROCESS"} {
		t.Setenv(others, "1")
	}
	p := mustLoad(t, "")
	if name := p.Groups[0].Behaviour.Name; name != "idle" {
		t.Errorf("the behaviour is %s", name)
	}
	assertFaults(t, errors.New(strings.Join(p.Warnings, "\n")), "LOADBOT_DURATON is not a setting and is ignored: did you mean LOADBOT_DURATION?")

	t.Setenv("LOADBOT_DURATION", "30")
	_, err := loadText("")
	assertFaults(t, err, "LOADBOT_DURATION=30: 30 has no unit…")
}

func TestSettingsMeanWhatAFileWould(t *testing.T) {
	for _, c := range []struct{ text, settings, want string }{
		{"", "Client.Min-Buffer = 2", "client: {min_buffer: 2}"},
		{"", "seed=2;seed=3", "seed: 3"},
		{"client: {window: 9}", "client={pacer: fixed}", "client: {window: 9, pacer: fixed}"},
		{"groups: {a: {client: {window: 9}}, b: {}}", "client.window=3", "client: {window: 3}\ngroups: {a: {}, b: {}}"},
		{"groups: {a: {network: 4g, behaviour: sniper}}", "network=lan;behaviour=idle", "network: lan\nbehaviour: idle\ngroups: {a: {}}"},
		{"groups: {a: {}, b: {}}", "groups.a.client.window=1;client.window=3", "client: {window: 3}\ngroups: {a: {client: {window: 1}}, b: {}}"},
		{"groups: {EU.west: {bots: 1}}", "groups.EU.west.bots=2", "groups: {EU.west: {bots: 2}}"},
		{"groups: {a: {bots: 1}}", "groups.extra.bots=2", "groups: {a: {bots: 1}, extra: {bots: 2}}"},
		{"bots: 5", "groups.default.stay=1s", "bots: 5\ngroups: {default: {stay: 1s}}"},
		{"", "network.loss=2%", "network: {base: broadband, loss: 2%}"},
		{"", "network.loss=2%;network=4g", "network: {base: 4g, loss: 2%}"},
		{"target: a.test:1", "network.loss=2%", "target: a.test:1\nnetwork: {loss: 2%}"},
		{"network: 4g\ngroups: {a: {}}", "groups.a.network.loss=2%", "network: 4g\ngroups: {a: {network: {base: 4g, loss: 2%}}}"},
		{"network: wifi", "networks.wifi.loss=2%", "network: wifi\nnetworks: {wifi: {base: wifi, loss: 2%}}"},
		{"network: {events: [{from: 1s, loss: 1%}]}", "network.events.0.loss=9%", "network: {events: [{from: 1s, loss: 9%}]}"},
		{"behaviour: sniper", "behaviour.params.maxRange=2", "behaviour: {name: sniper, params: {maxRange: 2}}"},
		{"options: {a: 1}", "options.b.c=[x, y];options.d='[z]'", "options: {a: 1, b: {c: [x, y]}, d: '[z]'}"},
		{"thresholds: [a < 1]", "thresholds.1=b{group=x}.p99 <= 2", "thresholds: [a < 1, 'b{group=x}.p99 <= 2']"},
		{"target: a.test:1", "target=", ""},
	} {
		t.Run(c.settings, func(t *testing.T) {
			assertSame(t, mustLoad(t, c.want), mustLoad(t, c.text, strings.Split(c.settings, ";")...))
		})
	}
}

func TestFaultsInSettings(t *testing.T) {
	for setting, want := range map[string]string{
		"seed":                  "expected KEY=VALUE…",
		"clint.window=1":        `unknown key "clint": did you mean "client"?`,
		"window=1":              `unknown key "window": "window" belongs under client`,
		"client..window=1":      "the key …has a stray dot",
		"bots=":                 "the value is empty…",
		"bots=-1":               "-1 is too small…",
		"bots=0":                "there are no bots…",
		"seed.x=1":              "seed is one value, with no keys under it",
		"client={window: 1":     "not valid YAML: a bracket or brace is not closed…",
		"groups.hom.bots=1":     `groups has no "hom": did you mean "home"?…`,
		"groups.away.stay=1s":   `groups has no "away"…`,
		"networks.other.rtt=1s": `no group plays on the network "other", so this would change nothing…`,
		"thresholds.5=a":        "thresholds is a list: follow it with a number from 0 to 1…",
		"server.tick=30Hz":      "a target has its own settings, so server.tick would change nothing…",
		"clock=virtual":         "a target runs in real time…",
	} {
		t.Run(setting, func(t *testing.T) {
			p, err := loadText("seed: 1\ntarget: a.test:1\ngroups: {home: {}}\nthresholds: [a]", setting)
			if err == nil {
				err = errors.New(strings.Join(p.Warnings, "\n"))
			}
			assertFaults(t, err, "--set "+setting+": "+want)
		})
	}
}

func TestAddingAndDroppingRules(t *testing.T) {
	for _, text := range []string{"thresholds: [own]", "thresholds: own"} {
		for drop, want := range map[bool]string{false: "[{own standard input:1} {added flag}]", true: "[{added flag}]"} {
			p, err := Load(Request{Name: "-", Stdin: strings.NewReader(text), NoThresholds: drop, Thresholds: []Threshold{{"added", config.Pos{Source: "flag"}}}})
			if err != nil || fmt.Sprint(p.Thresholds) != want {
				t.Errorf("%q: got %v, %v, want %s", text, p.Thresholds, err, want)
			}
		}
	}
}

func TestBotsScalesTheGroups(t *testing.T) {
	for total, want := range map[int][]int{24: {18, 6, 0}, 2400: {1800, 600, 0}, 2: {1, 1, 0}, 1: {1, 0, 0}} {
		p := mustLoad(t, "groups: {a: {bots: 180}, b: {bots: 60}, off: {bots: 0}}", fmt.Sprint("bots=", total))
		if got := []int{p.Groups[0].Bots, p.Groups[1].Bots, p.Groups[2].Bots}; !slices.Equal(got, want) {
			t.Errorf("%d: got %v, want %v", total, got, want)
		}
		if warned := len(p.Warnings) > 0; warned != (total == 1) {
			t.Errorf("%d: warnings are %q", total, p.Warnings)
		}
	}
}

func TestApportionLosesNobody(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		weights := rapid.SliceOfN(rapid.IntRange(1, maxBotsInAll), 1, 20).Draw(t, "weights")
		total := rapid.IntRange(0, maxBotsInAll).Draw(t, "total")
		shares, sum := apportion(total, weights), 0
		for _, n := range shares {
			sum += n
		}
		if sum != total || total >= len(weights) && slices.Min(shares) < 1 {
			t.Fatalf("got %v", shares)
		}
	})
}
