package profiles

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func utf16(tb testing.TB, text string, order unicode.Endianness, bom unicode.BOMPolicy) string {
	tb.Helper()
	wide, err := unicode.UTF16(order, bom).NewEncoder().String(text)
	if err != nil {
		tb.Fatal(err)
	}
	return wide
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, extension := range []string{".yaml", ".json", ".toml"} {
		text := sample(t, extension)
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		want, err := Load(Request{Name: "-", Stdin: strings.NewReader(sample(t, ".yaml"))})
		if err != nil {
			t.Fatal(err)
		}
		for name, saved := range map[string]string{
			"clean":             text,
			"byte-order mark":   "\ufeff" + text,
			"CRLF":              crlf,
			"CR":                strings.ReplaceAll(text, "\n", "\r"),
			"UTF-16":            utf16(t, crlf, unicode.LittleEndian, unicode.UseBOM),
			"UTF-16 big-endian": utf16(t, text, unicode.BigEndian, unicode.UseBOM),
			"no final newline":  strings.TrimSpace(text),
			"trailing spaces":   strings.ReplaceAll(text, "\n", " \t\n"),
			"blank lines":       "\n" + strings.ReplaceAll(text, "\n", "\n\n"),
		} {
			t.Run(extension+" "+name, func(t *testing.T) {
				fromFile, err := loadFile(t, "p"+strings.ToUpper(extension), saved)
				if err != nil {
					t.Fatal(err)
				}
				assertSame(t, want, fromFile)
				fromStdin, err := Load(Request{Name: "-", Stdin: strings.NewReader(saved)})
				if err != nil {
					t.Fatal(err)
				}
				assertSame(t, want, fromStdin)
			})
		}
	}
}

func TestSpellingsThatMeanTheSame(t *testing.T) {
	for _, c := range []struct{ clean, name, saved string }{
		{"bots: 5", "p.yml", "bots: 5"},
		{"bots: 5", "p.yaml.txt", "bots: 5"},
		{"bots: 5", "p.yaml", "%YAML 1.1\n---\nbots: 5\n...\n"},
		{"bots: 5", "p.yaml", "%YAML 1.2\n---\nbots: 5\n"},
		{"bots: 5", "p.yaml", "---\nbots: 5\n---\n# nothing more\n"},
		{"bots: 5", "p.yaml", "  bots:\t5\n  client:\n  # window: 3\n"},
		{"bots: 5", "p.yaml", `{"bots": 5, "$schema": "x.json"}`},
		{"bots: 5", "p.json", "// a note\n{\"bots\": 5, /* \"seed\": 2 */ \"thresholds\": [],}"},
		{"bots: 5", "p", "// a note\n{\"bots\": 5}"},
		{"", "p.json", "{}"},
		{"bots: 10000", "p.yaml", "bots: 10_000"},
		{"bots: 10000", "p.json", `{"bots": 1e4}`},
		{"bots: 5", "p.json", `{"bots": 5.0}`},
		{"client: {min_buffer: 2}", "p.yaml", "CLIENT: {Min-Buffer: '2'}"},
		{"client: {min_buffer: 2}", "p.yaml", "client: {minBuffer: 2 ticks}"},
		{"behaviour: idle\nnetwork: fibre\nclock: virtual", "p.yaml", "behavior: idle\nnetwork: Fiber\nclock: VIRTUAL"},
		{"network: {rtt: 80ms, loss: 2%, up: {delay: 1ms}}", "p.yaml", "Network: {RTT: 80 ms, Loss: 2 %, UP: {Delay: 1\u00a0ms}}"},
		{"server: {damage: false, tick: 50Hz}", "p.yaml", "server: {damage: No, tick: 20 ms}"},
		{"duration: 90s\nwarmup: 0s", "p.yaml", "duration: 1 min 30 sec\nwarmup: 0"},
		{"thresholds: [a < 1]", "p.yaml", "thresholds: >\n  a <\n  1\n"},
		{"target: [a.test:1, b.test:2]", "p.yaml", "target: a.test:1, b.test:2"},
		{
			"groups: {東京: {bots: 1, stay: 2s}, b: {bots: 3, stay: 2s}}", "p.yaml",
			"x-base: &base {bots: 1, stay: 2s}\ngroups:\n  東京: *base\n  b:\n    <<: *base\n    bots: 3",
		},
		{
			"client: {min_buffer: 3, window: 1}", "p.yaml",
			"x-a: &a {window: 1}\nx-b: &b {window: 2, min_buffer: 2}\nclient: {min_buffer: 3, <<: [*a, *b]}",
		},
	} {
		t.Run(c.saved, func(t *testing.T) {
			got, err := loadFile(t, c.name, c.saved)
			if err != nil {
				t.Fatal(err)
			}
			assertSame(t, mustLoad(t, c.clean), got)
		})
	}
}
