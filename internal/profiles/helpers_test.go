package profiles

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/loadbot-project/loadbot/internal/config/environment"
)

func writeFile(tb testing.TB, path, text string) {
	tb.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		tb.Fatal(err)
	}
}

// sample gives the text of testdata/everything in one of the formats.
func sample(tb testing.TB, extension string) string {
	tb.Helper()
	text, err := os.ReadFile("testdata/everything" + extension)
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

// set makes the overrides of --set.
func set(settings ...string) []Override {
	overrides := make([]Override, len(settings))
	for i, setting := range settings {
		overrides[i] = Override{setting, "--set " + setting}
	}
	return overrides
}

// loadFile saves text as name in a new current folder, and loads it.
func loadFile(tb testing.TB, name, text string, settings ...string) (*Profile, error) {
	tb.Helper()
	tb.Chdir(tb.TempDir())
	writeFile(tb, name, text)
	return Load(Request{Name: name, Environment: environment.Values, Overrides: set(settings...)})
}

// loadText loads text from standard input, leaving the current folder alone.
func loadText(text string, settings ...string) (*Profile, error) {
	if text == "" {
		text = "{}"
	}
	return Load(Request{Name: "-", Stdin: strings.NewReader("# a profile\n" + text), Environment: environment.Values, Overrides: set(settings...)})
}

func mustLoad(tb testing.TB, text string, settings ...string) *Profile {
	tb.Helper()
	p, err := loadText(text, settings...)
	if err != nil {
		tb.Fatalf("refused %q with %q:\n%v", text, settings, err)
	}
	return p
}

func resolved(tb testing.TB, p *Profile) string {
	tb.Helper()
	text, err := p.YAML()
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

func assertSame(tb testing.TB, want, got *Profile) {
	tb.Helper()
	if diff := cmp.Diff(resolved(tb, want), resolved(tb, got)); diff != "" {
		tb.Errorf("the profiles differ (-want +got):\n%s", diff)
	}
}

// assertFaults checks that err has just these lines, where "…" stands for any text.
func assertFaults(tb testing.TB, err error, want ...string) {
	tb.Helper()
	if err == nil {
		tb.Fatalf("accepted, but want:\n%s", strings.Join(want, "\n"))
	}
	lines := strings.Split(err.Error(), "\n")
	ok := len(lines) == len(want)
	for i := 0; ok && i < len(want); i++ {
		ok = fits(lines[i], want[i])
	}
	if !ok {
		tb.Errorf("got:\n%v\nwant:\n%s", err, strings.Join(want, "\n"))
	}
}

func fits(line, pattern string) bool {
	first, rest, isOpen := strings.Cut(pattern, "…")
	line, ok := strings.CutPrefix(line, first)
	if !ok || !isOpen {
		return ok && line == ""
	}
	for i := range len(line) + 1 {
		if fits(line[i:], rest) {
			return true
		}
	}
	return false
}
