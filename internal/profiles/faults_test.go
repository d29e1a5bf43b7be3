package profiles

import (
	"errors"
	"strings"
	"testing"
)

type refusal struct{ text, want string }

func assertRefusals(t *testing.T, name string, refusals []refusal) {
	t.Helper()
	for _, r := range refusals {
		t.Run(r.text, func(t *testing.T) {
			_, err := loadFile(t, name, r.text)
			assertFaults(t, err, name+":"+r.want)
		})
	}
}

func TestFaultsNameThePlaceAndTheRemedy(t *testing.T) {
	assertRefusals(t, "p.yaml", []refusal{
		{"seed: 1\ndurration: 3s", `2: unknown key "durration": did you mean "duration"?`},
		{"client:\n  min_bufer:", `2: client: unknown key "min_bufer": did you mean "min_buffer"?`},
		{"min_buffer: 2", `1: unknown key "min_buffer": "min_buffer" belongs under client`},
		{"groups:\n  a: {tick: 60Hz}", `2: groups.a: unknown key "tick": "tick" belongs under server`},
		{"client.window: 2", `1: unknown key "client.window": in a file, nest it: client: {window: …}`},
		{"vus: 2", `1: unknown key "vus": did you mean "bots"?`},
		{"network:\n  rtt: 9ms\n  jiter: 1ms", `3: network: …did you mean "jitter"?`},
		{"network: wify", `1: network: unknown network "wify": did you mean "wifi"?`},
		{"network: gone.txt", `1: network: gone.txt: no such file…`},
		{"networks:\n  a: b\n  b: a", `3: networks.b: the network "a" is based on itself…`},

		{"duration: 30", "1: duration: 30 has no unit: write 30s, 30ms or 30 ticks"},
		{"server: {tick: 60}", "1: server.tick: 60 has no unit: write 60Hz or 60ms"},
		{"server: {tick: 2 ticks}", `1: server.tick: expected a rate such as 60Hz…`},
		{"network: {loss: 0.02}", "1: network.loss: 0.02 has no unit: write 2% or 0.02%"},
		{"bots: -1", "1: bots: -1 is too small: write 0 or more"},
		{"bots: 0", "1: there are no bots: ask for 1 or more"},
		{"bots: 2.9", `1: bots: expected a whole number, not "2.9"`},
		{"bots: 010", `1: bots: "010" has a leading zero, which could mean octal: write 10`},
		{"bots:", "1: bots: the value is missing: give one, or remove the key to get its default"},
		{"bots: [1]", "1: bots: expected one value, not a list"},
		{"seed: -1", "1: seed: -1 is negative: write 0 or more"},
		{"clock: fast", `1: clock: expected real or virtual, not "fast"`},
		{"client: {buffer_decay: .nan}", `1: client.buffer_decay: expected a number, not ".nan"`},
		{"client: {window: 0}", "1: client.window: 0 is too small: write 1 or more"},
		{"client: 5", `1: client: expected a block of keys, such as {key: value}, not "5"`},
		{"groups:\n  - name: a", `1: groups: expected a block of names, not a list…`},
		{`groups: {"a\e[2J": {}}`, `1: groups: the name "a\x1b[2J" has a character that cannot be printed: remove it`},
		{`groups: {"a ": {}}`, `1: groups: the name "a " begins or ends with a space: remove it`},
		{"behaviour: {command: []}", "1: behaviour.command: the command is empty…"},
		{"thresholds:\n  rtt: [p99<1]", "1: thresholds: expected a list of rules…"},
		{"- bots: 1", "1: a profile is made of keys and values…"},

		{"warmup: 20s", "1: a warmup of 20s leaves nothing of a duration of 20s to measure…"},
		{"clock: virtual\ntarget: game.test:1", "1: a target runs in real time…"},
		{"transport: vnet\ntarget: game.test:1", "1: a target is reached over udp, not vnet…"},
		{"target: game.test:1\nbots_per_target: 64", "2: with bots_per_target at 64 the targets hold 64 bots, not 240…"},
		{"groups:\n  a: {client: {min_buffer: 9}}", "2: client.min_buffer (9) is above client.max_buffer (8): raise max_buffer too"},
		{"client: {pause: {every: 1s}}", "1: client.pause has no length…"},
		{"client: {pause: {every: 1s, for: 1s}}", "1: a pause for 1s every 1s never ends…"},
		{"phases:\n  a: {from: 2s, until: 1s}", "2: phases.a: the phase would end at 1s and begin at 2s…"},

		// The default that stands in for a fault must not be blamed as well.
		{"duration: 60\nwarmup: 30s", "1: duration: 60 has no unit…"},
		{"client: {min_buffer: 9, max_buffer: lots}", "1: client.max_buffer: expected a whole number…"},
		{"bots_per_target: 200\ntarget:\n  - a.test:1\n  - b.test", "4: target: expected HOST:PORT…"},
	})
}

func TestAmbiguousYAMLIsRefusedAtItsLine(t *testing.T) {
	const invalid = ": not valid YAML: "
	assertRefusals(t, "p.yaml", []refusal{
		{"bots: 1\nseed: 2\nbots: 3", `3: the key "bots" is already set at p.yaml:1: keep one of the two`},
		{"behaviour: idle\nBehavior: idle", `2: the key "Behavior" is already set at p.yaml:1…`},
		{"groups:\n  a: {}\n  a: {}", `3: the key "a" is already set at p.yaml:2…`},
		{"bots: 1\n---\nbots: 2", `2: a second document begins here…`},
		{"network:\n  loss: 1,5%", `2: network.loss: "1,5%" has a comma, which could mark decimals or thousands: write "1.5%" or "15%"`},
		{"network: {loss: 1,5%, rtt: 9ms}", `1: network.loss: "1,5%" has a comma…`},
		{"groups: {a: {bots: 1,000,000}}", `1: groups.a.bots: "1,000,000" could have decimals or thousands: write digits alone, such as 1000000`},
		{"bots: 1.000", `1: bots: "1.000" could have decimals or thousands: write digits alone, such as 1000`},
		{"bots: !env 5", `1: a ! begins a tag, which means nothing in a profile…`},
		{"client:\n  <<: 5", `2: "<<" merges a block of keys, not "5"`},
		{"clock: “real”", `1: clock: "“real”" is in curly quotes: use straight ones`},
		{"client:\n\u00a0\u00a0window: 3", "2: unknown key …no-break space…"},
		{"bots:500", "1: put a space after the colon…"},
		{"client: {window:3}", "1: client: unknown key …put a space after the colon…"},

		{"bots: 5\nclient:\n\twindow: 2", "3" + invalid + "the line is indented with a tab: indent with spaces"},
		{"bots: 5\nclient:\n  window: 3\n\n\tmin_buffer: 2\nseed: 1", "5" + invalid + "…tab…"},
		{"bots: 5\ntarget: @hosts.txt", "2" + invalid + "a value that begins with @ goes in quotes…"},
		{"bots: 5\nseed: 1\ntarget: [::1]:7777", "3" + invalid + "an IPv6 address goes in quotes…"},
		{"bots: 5\nseed: 1\nnetwork: *slow\nclock: real", "3" + invalid + "an alias has no anchor above it…"},
		{"bots: 5\nseed: 1\nclock: \x1breal\nwarmup: 1s", "3" + invalid + "the line has a control character…"},
		{"client:\n    window: 3\n    pacer: fixed\n  min_buffer: 2\nseed: 1", "4" + invalid + "the line's indent matches no line above it…"},
		{"seed: 1\nclient:\n  window: 3\n  pause:\n      for: 1s\n      at: 1s\n    every: 2s\n", "7" + invalid + "the line's indent…"},
		{"client:\n  window: 3\n    pacer: fixed", "3" + invalid + "the line is indented further than the key above it…"},
		{"client: {window: 3\nserver: {}\nclock: real", "1" + invalid + "a bracket or brace is not closed…"},
		{"bots: 5\nseed: 1\nclient: {window: 3\nserver: {}", "3" + invalid + "a bracket or brace is not closed…"},
		{"clock: \"real\nserver: {}\nseed: 1", "1" + invalid + "a quote is opened here and never closed"},
		{"bots: 5\nthresholds: [rtt{group=a}.p99 < 1s]", "2" + invalid + "between brackets, a rule with braces goes in quotes"},
		{"bots:500\nclock: real", "1" + invalid + "put a space after the colon…"},
		{"seed: 1\nbots:500\nclock: real", "2" + invalid + "put a space after the colon…"},
		{"seed: 1\nbots = 5", "2" + invalid + `write "key: value", or name the file .toml`},
		{`dir: "C:\games"`, "1" + invalid + `in double quotes a \ begins an escape…`},
		{"seed: 1\n<<<<<<< ours\nbots: 1", "2" + invalid + "this is the marker of a merge conflict…"},
	})
}

func TestAmbiguousJSONIsRefusedAtItsLine(t *testing.T) {
	assertRefusals(t, "p.json", []refusal{
		{"{\n\"bots\": 1,\n\"bots\": 2}", `3: the key "bots" is already set at p.json:2…`},
		{"{\n/* a\nb */\n\"botz\": 1}", `4: unknown key "botz"…`},
		{"{\"bots\": 1}\n{\"bots\": 2}", "2: not valid JSON: …a profile is one object"},
		{"{\"bots\": 1\n\"seed\": 2}", "2: not valid JSON: …is a comma or colon missing?"},
		{"{\n\"duration\": 30s}", `2: not valid JSON: …straight double quotes…`},
		{"{\n\"bots\": 1", "2: not valid JSON: …not closed"},
		{`{"duration": 30}`, "1: duration: 30 has no unit…"},
		{`{"bots": null}`, "1: bots: the value is missing…"},
	})
}

func TestAmbiguousTOMLIsRefusedAtItsLine(t *testing.T) {
	assertRefusals(t, "p.toml", []refusal{
		{"bots = 1\nbots = 2", `2: the key "bots" is already set at p.toml:1…`},
		{"[client]\nwindow = 1\n[client]\npacer = 'fixed'", `3: the key "client" is already set at p.toml:1…`},
		{"[server]\nmap = 'open'\nbots = 5", `3: server: unknown key "bots": "bots" belongs at the top level`},
		{"bots = 1\nduration = 30s\nseed = 1", `2: not valid TOML: …straight quotes…`},
		{"bots = 0x10", `1: bots: expected a whole number, not "0x10"`},
	})
}

func TestAllFaultsComeAtOnce(t *testing.T) {
	_, err := loadFile(t, "p.yaml", `server: {tick: 60}
botz: 1
groups:
  a:
    bots: -1
    network: {rtt: 80, los: 1%}
  b: {client: {pacer: slow}}
seed: 1
seed: 2
duration: 30`, "clock=fast")
	assertFaults(t, err,
		"--set clock=fast: expected real or virtual…",
		"p.yaml:1: server.tick: …", `p.yaml:2: unknown key "botz"…`, "p.yaml:5: groups.a.bots: …",
		"p.yaml:6: groups.a.network: …los…", "p.yaml:6: groups.a.network.rtt: …", "p.yaml:7: groups.b.client.pacer: …",
		`p.yaml:9: the key "seed"…`, "p.yaml:10: duration: …")
}

func TestAFaultInAnAnchorIsToldOnce(t *testing.T) {
	_, err := loadFile(t, "p.yaml", "x-slow: &slow\n  window: 0\ngroups: {a: {client: *slow}, b: {client: *slow}}")
	assertFaults(t, err, "p.yaml:2: groups.a.client.window: …")
}

func TestWarnings(t *testing.T) {
	for text, want := range map[string]string{
		"join: {after: 1m}":               "would join at 1m, but the run ends at 20s",
		"join: {over: 1m}":                "some of its bots never start",
		"phases: {late: {from: 1m}}":      "will have no samples",
		"bots: 9\ngroups: {a: {bots: 1}}": "so 1 bots will run: use --bots to scale them",
	} {
		assertFaults(t, errors.New(strings.Join(mustLoad(t, text).Warnings, "\n")), "standard input:2: …"+want+"…")
	}
}

func TestWhatPastingLeavesBehindIsNamed(t *testing.T) {
	for name, lines := range map[string]string{"p.yaml": "seed: 1\nbots:_5\nclock: real", "p.json": "{\n\"bots\":_5}", "p.toml": "seed = 1\nbots =_5"} {
		assertRefusals(t, name, []refusal{
			{strings.ReplaceAll(lines, "_", "\u00a0"), "2: the line has a no-break space…"},
			{"```\n" + strings.ReplaceAll(lines, "_", " ") + "\n```", "1: this is a Markdown code fence…"},
		})
	}
}
