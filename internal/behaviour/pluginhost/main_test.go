//go:build unix

package pluginhost_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot"
	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/resultfile"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

func TestMain(m *testing.M) {
	pluginhost.Roles["loadbot"] = func() {
		os.Args = os.Args[1:]
		loadbot.Main()
	}
	if len(os.Args) > 1 && pluginhost.Roles[os.Args[1]] != nil {
		pluginhost.Roles[os.Args[1]]()
		return
	}
	m.Run()
}

// A session is loadbot as a process, in a folder with a profile.yaml.
type session struct {
	*exec.Cmd
	tb             testing.TB
	stdout, stderr strings.Builder
}

// rogue is the start of a profile that is played by a rogue plugin.
func rogue(trick, after string) string {
	return fmt.Sprintf("behaviour: {command: [%q, rogue], name: %s, params: {after: %s}}\n", pluginhost.Self, trick, after)
}

// start starts a command on a profile. A run has 12 bots for 2 s unless the
// flags say otherwise, and is not made invalid by a busy machine.
func start(tb testing.TB, profile string, args ...string) *session {
	tb.Helper()
	if args[0] == "run" {
		usual := "run profile.yaml --out out --bots 12 --duration 2s --set late_frames_allowed=100%"
		args = append(strings.Fields(usual), args[1:]...)
	}
	s := &session{tb: tb, Cmd: exec.CommandContext(tb.Context(), pluginhost.Self, append([]string{"loadbot"}, args...)...)}
	s.Dir, s.Stdout, s.Stderr = pluginhost.PluginDir(tb), &s.stdout, &s.stderr
	// Without the setting, a process built with -race idles for a second as it exits.
	s.Env = append(os.Environ(), "CI_SECRET=hush", "MY_TOKEN=shared", "GORACE=atexit_sleep_ms=0")
	if err := errors.Join(os.WriteFile(filepath.Join(s.Dir, "profile.yaml"), []byte(profile), 0o600), s.Start()); err != nil {
		tb.Fatal(err)
	}
	return s
}

// exits waits for the command, and checks its code and that it said each phrase.
func (s *session) exits(code int, phrases ...string) *session {
	s.tb.Helper()
	_ = s.Wait()
	said := s.stdout.String() + s.stderr.String()
	if got := s.ProcessState.ExitCode(); got != code {
		s.tb.Fatalf("it exited with %d, want %d:\n%s", got, code, said)
	}
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(said), " "), phrase) { // the summary wraps its lines
			s.tb.Errorf("it did not say %q:\n%s", phrase, said)
		}
	}
	return s
}

func (s *session) has(file string) bool {
	_, err := os.Stat(filepath.Join(s.Dir, file))
	return err == nil
}

func (s *session) result() *result.Result {
	s.tb.Helper()
	results, err := resultfile.ReadAll(filepath.Join(s.Dir, "out", "result.json"))
	if err != nil {
		s.tb.Fatal(err)
	}
	return results[0]
}

func (s *session) figure(name string) float64 {
	s.tb.Helper()
	value, err := rule.Value(s.result(), name)
	if err != nil {
		s.tb.Fatal(err)
	}
	return value
}

// cutShort checks that the run is invalid, and kept what it had measured.
func (s *session) cutShort(phrases ...string) {
	s.tb.Helper()
	r := s.exits(3, append(phrases, "input_queue_delay")...).result()
	if r.Verdict != result.Invalid || !r.Partial || s.figure("input_queue_delay.count") == 0 {
		s.tb.Errorf("the saved result is %s, partial %t:\n%s", r.Verdict, r.Partial, &s.stdout)
	}
}
