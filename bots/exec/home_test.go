package exec

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/internal/result"
)

func writeFiles(t *testing.T, files map[string]string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o400)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestAHomeIsACopyWithItsTemplatesFilled(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"assets/map": "big", "home/.config/plain": "{bot}", "home/name": "stale",
		"home/name.tmpl": "\ufeffbot {bot} { a: 1 } {{bot}}", "home/server.cfg.tmpl": "{server_number}",
	})
	if err := errors.Join(os.Symlink("../assets", filepath.Join(dir, "home/assets")), os.Symlink("name", filepath.Join(dir, "home/alias"))); err != nil {
		t.Skip("this system makes no links")
	}
	s, err := readSkeleton(filepath.Join(dir, "home"), []string{botNumber, serverNumber})
	copied := filepath.Join(t.TempDir(), "copy")
	if err == nil {
		err = s.copyTo(copied, values{botNumber: "7"})
	}
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		".config/plain": "{bot}", "name": "bot 7 { a: 1 } {bot}", "alias": "bot 7 { a: 1 } {bot}", "assets/map": "big", "name.tmpl": "", "server.cfg": "",
	} {
		if got, _ := os.ReadFile(filepath.Join(copied, name)); string(got) != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
}

func TestABadHomeIsRefused(t *testing.T) {
	huge := writeFiles(t, nil)
	if err := errors.Join(os.WriteFile(huge+"/a", nil, 0o600), os.Truncate(huge+"/a", maxSkeletonBytes+1)); err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string]string{
		"nowhere": "there is no folder",
		huge:      "is copied for each process",
		writeFiles(t, map[string]string{"a.tmpl": "{prot}"}):      `a.tmpl: unknown placeholder {prot}`,
		writeFiles(t, map[string]string{"a.tmpl": "{data.user}"}): "has nothing for {data.user}",
	} {
		if _, err := drivertest.Prepare(Driver, "", script("command", "wait"), "options.home="+dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestEachProcessHasItsOwnHomeAndOnlyItsOwnVariables(t *testing.T) {
	dir := t.TempDir()
	r := runBrief(t, script("command", "sign "+dir, "join", "wait"), script("server", "sign "+dir, "write {home}/log late", "serve {address}"),
		"options.home="+writeFiles(t, map[string]string{"log": "late\nlate\n"}), "options.server_log='{home}/log'",
		"options.patterns=[{match: late, metric: late}]", "options.env=['NAME=bot{bot}', 'SLOT={server_number}']")
	r.Want("late.count", 1, 1)
	homes := map[string]bool{}
	for _, signature := range signatures(t, dir, 3) {
		home := regexp.MustCompile(`(?m)^HOME=(.*)$`).FindStringSubmatch(signature)[1]
		if _, err := os.Stat(home); err == nil || homes[home] {
			t.Errorf("%s is shared, or is still there", home)
		}
		homes[home] = true
		if isServer := strings.Contains(signature, "LOADBOT_SERVER_NUMBER"); strings.Contains(signature, "NAME=bot") == isServer || strings.Contains(signature, "SLOT=") != isServer {
			t.Errorf("a program got:\n%s", signature)
		}
	}
}

func TestFiguresBeginWithTheMatch(t *testing.T) {
	const correction = `say {"metric": "corrections", "value": 1}`
	settings := []string{"bots=1", "stay=2s", "options.metrics=[rtt, corrections]", "options.playing_when=Race started"}
	t.Run("it begins", func(t *testing.T) {
		r := runBrief(t, append(settings, script("command", "join", correction, "sleep 50ms", "say Race \x1b[1mstarted", correction, "wait"))...)
		r.Want("corrections.count", 1, 1)
		r.Want("bots_joined.count", 1, 1)
		if r.Run.PlayingFrom == 0 || r.Run.Unplayed != "" {
			t.Errorf("it is played from %s: %s", r.Run.PlayingFrom, r.Run.Unplayed)
		}
	})
	t.Run("it never does", func(t *testing.T) {
		r := runBrief(t, append(settings, script("command", "join", "linger", "say Race started"))...)
		if r.Verdict != result.Invalid || !strings.Contains(fmt.Sprint(r.Reasons), "the match never began") {
			t.Errorf("the verdict is %s, for %q", r.Verdict, r.Reasons)
		}
	})
}
