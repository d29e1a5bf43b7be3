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
