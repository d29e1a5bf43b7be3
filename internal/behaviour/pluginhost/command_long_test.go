//go:build unix && long

package pluginhost_test

import (
	"testing"
	"time"
)

// These wait out the real deadlines.

func TestAPluginThatHangsMakesTheRunInvalid(t *testing.T) {
	for _, clock := range []string{"virtual", "real"} {
		t.Run(clock, func(t *testing.T) {
			t.Parallel()
			start(t, rogue("freeze", "1s"), "run", "--clock", clock, "--duration", "1m").
				cutShort("rogue hung: it did not answer within 5s")
		})
	}
}

func TestASilentProgramIsRefusedInTime(t *testing.T) {
	t.Parallel()
	began := time.Now()
	start(t, `behaviour: {command: [sh, -c, "printf 'still %s' thinking >&2; sleep 60"]}`, "run").
		exits(2, "is not a loadbot plugin, or starts too slowly", "within 30s", "still thinking")
	t.Logf("it was refused after %v", time.Since(began))
}
