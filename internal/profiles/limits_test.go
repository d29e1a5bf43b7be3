package profiles

import (
	"fmt"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/config/syntax"
)

func aliasBomb(link string) string {
	text := "x-0: &a0 {a: 1}\n"
	for level := 1; level <= 9; level++ {
		text += fmt.Sprintf("x-%d: &a%[1]d "+link+"\n", level, strings.Repeat(fmt.Sprintf("*a%d,", level-1), 9))
	}
	return text
}

// pastLimits holds the worst file that we know for each limit.
var pastLimits = []struct{ label, name, text, want string }{
	{"size", "p.yaml", "#" + strings.Repeat("x", maxFileBytes), "p.yaml: larger than the limit of 256KiB"},
	{"alias bomb", "p.yaml", aliasBomb("[%[2]s]"), "p.yaml:…: with the alias *a… expanded, the profile is larger than the limit of 256KiB"},
	{"merge bomb", "p.yaml", aliasBomb("{<<: [%[2]s]}"), "p.yaml:…larger than the limit of 256KiB"},
	{"long alias", "p.yaml", "x-a: &a " + strings.Repeat("x", 100_000) + "\nx-b: [" + strings.Repeat("*a,", 40_000) + "]", "p.yaml:2: …limit of 256KiB"},
	{"endless alias", "p.yaml", "options: &a {a: *a}", "p.yaml:1: nested deeper than the limit of 32 levels"},
	{"YAML depth", "p.yaml", "options: " + strings.Repeat("[", 250_000), "p.yaml:1: nested deeper than the limit of 32 levels"},
	{"YAML block depth", "p.yaml", strings.Repeat("- ", 125_000), "p.yaml:1: nested deeper than the limit of 32 levels"},
	{"JSON depth", "p.json", strings.Repeat(`{"a":`, 50_000), "p.json:1: nested deeper than the limit of 32 levels"},
	{"TOML depth", "p.toml", "a = " + strings.Repeat("[", 250_000), "p.toml:1: nested deeper than the limit of 32 levels"},
	{"TOML key depth", "p.toml", strings.Repeat("a.", 125_000) + "a = 1", "p.toml:1: nested deeper than the limit of 32 levels"},
	{"groups", "p.yaml", "groups:\n" + each(20_000, " g%d: {}\n"), "p.yaml:1002: groups: 20,000 items are above the limit of 1,000"},
	{"bots", "p.yaml", "bots: 200001", "p.yaml:1: 200,001 bots are above the limit of 200,000 in one process: split the run into 2 shards or more"},
	{"bots in groups", "p.yaml", "groups: {a: {bots: 150000}, b: {bots: 150000}}", "p.yaml:1: 300,000 bots are above the limit of 200,000…"},
	{"bots in all", "p.yaml", "bots: 1e12", "p.yaml:1: bots: …limit of 100,000,000"},
	{"duration", "p.yaml", "duration: 168h1s", "p.yaml:1: duration: 168h1s is above the limit of 7 days"},
	{"vast duration", "p.yaml", "duration: 1e30s", "p.yaml:1: duration: 1e30s is above the limit of 7 days"},
	{"short tick", "p.yaml", "server: {tick: 1001Hz}", "p.yaml:1: server.tick: 1001Hz is outside the limit of 1ms to 1s…"},
	{"long tick", "p.yaml", "server: {tick: 1001ms}", "p.yaml:1: server.tick: 1001ms is outside the limit of 1ms to 1s…"},
	{
		"network settings", "p.yaml", "networks:\n base: {events: [" + strings.Repeat("{from: 1s, loss: 1%},", 1000) + "]}\n" + each(6000, " n%d: {base: base, seed: %[1]d}\n"),
		"p.yaml:…: networks.n…: with their bases expanded, the networks have more than the limit of 40,000 settings",
	},
}

func TestWhatIsAtALimitIsAccepted(t *testing.T) {
	nested := func(levels int, open, end string) string {
		return strings.Repeat(open, levels-1) + "1" + strings.Repeat(end, levels-1)
	}
	for levels, ok := range map[int]bool{syntax.MaxDepth: true, syntax.MaxDepth + 1: false} {
		for name, text := range map[string]string{
			"p.yaml": "options: " + nested(levels, "{a: ", "}"),
			"p.json": `{"options": ` + nested(levels, `{"a": `, "}") + "}",
			"p.toml": "options = " + nested(levels, "{a = ", "}"),
		} {
			if _, err := loadFile(t, name, text); (err == nil) != ok {
				t.Errorf("%s at %d levels: %v", name, levels, err)
			}
		}
	}
	for _, text := range []string{
		"#" + strings.Repeat("x", maxFileBytes-4) + "\n{}", "bots: 1\ngroups:\n" + each(1000, " g%d: {}\n"),
		"bots: 200000", "duration: 7d", "server: {tick: 1ms}", "server: {tick: 1s}",
	} {
		if _, err := loadFile(t, "p.yaml", text); err != nil {
			t.Errorf("%.30q: %v", text, err)
		}
	}
}

func TestShardsRaiseTheLimitOnBots(t *testing.T) {
	for shards, ok := range map[int]bool{2: false, 3: true} {
		if _, err := Load(Request{Overrides: set("bots=500000"), Shards: shards}); (err == nil) != ok {
			t.Errorf("%d shards: %v", shards, err)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, "# more\n"), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	_, err := Load(Request{Name: "-", Stdin: endless{}})
	assertFaults(t, err, "standard input: larger than the limit of 256KiB")
}

func TestFaultsStopAtAHundred(t *testing.T) {
	_, err := loadText(each(5000, "k%d: 1\n"))
	if lines := strings.Split(fmt.Sprint(err), "\n"); len(lines) != config.MaxFaults+1 || lines[config.MaxFaults] != "stopped after 100 problems" {
		t.Errorf("got %d lines, the last being %s", len(lines), lines[len(lines)-1])
	}
}

func BenchmarkRefusal(b *testing.B) {
	for _, c := range pastLimits {
		b.Run(c.label, func(b *testing.B) {
			b.Chdir(b.TempDir())
			writeFile(b, c.name, c.text)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Load(Request{Name: c.name}); err == nil {
					b.Fatal("accepted")
				}
			}
		})
	}
}
