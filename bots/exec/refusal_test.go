package exec

import (
	"runtime"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
)

func TestWhatTheVirtualClockCannotGovernIsRefusedBeforeTheRun(t *testing.T) {
	for want, settings := range map[string][]string{
		"is written in Go":           {script("server", "wait")},
		"there is no options.server": nil,
		"options.protocol none":      {script("server", "wait"), "options.protocol=none"},
	} {
		if runtime.GOOS != "linux" {
			want = "only Linux"
		}
		_, err := drivertest.Prepare(Driver, "", append(settings, script("command", "wait"), "options.ready_when=ready", "network=perfect", "clock=virtual")...)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "use --clock real") {
			t.Errorf("got %v, want %q and the remedy", err, want)
		}
	}
}

func TestAGroupsVarThatOnlyTheServerUsesDrawsAWarning(t *testing.T) {
	for client, want := range map[string]bool{"wait": true, "say {var.buffer}": false} {
		test, err := drivertest.Prepare(Driver, "", script("command", client), script("server", "say {var.buffer}"), "options.ready_when=ready",
			"options.vars={buffer: 2}", "groups={a: {bots: 1}, b: {bots: 1, options: {vars: {buffer: 4}}}}")
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(test.Warnings(), "\n"); strings.Contains(got, "groups.b.options.vars.buffer") != want || strings.Contains(got, "groups.a") {
			t.Errorf("with the client %q, the warnings are %q", client, got)
		}
	}
}
