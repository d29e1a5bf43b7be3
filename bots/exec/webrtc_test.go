//go:build long && linux

package exec

import (
	"path/filepath"
	"testing"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

func TestWebRTC(t *testing.T) {
	dir, npm := drivertest.InstallExample(t, "webrtc")
	profile := filepath.Join(dir, "profile.yaml")
	t.Run("passes its type check and its linter", func(t *testing.T) {
		if err := npm("run", "check"); err != nil {
			t.Error(err)
		}
	})
	t.Run("an input takes the link's round trip", func(t *testing.T) {
		testenv.Undisturbed(t, func(t *testenv.Attempt) {
			r := drivertest.Run(t, Driver, profile, "bots=2", "network={rtt: 300ms}", "options.vars.buffer=1", "warmup=6s", "duration=9s", "late_frames_allowed=100%")
			r.Want("bots_joined.count", 2, 2)
			r.Want("input_latency.min", 299, 400)
		})
	})
	t.Run("loss causes repeats", func(t *testing.T) {
		r := runVirtual(t, profile, "bots=1", "network={rtt: 60ms}", "options.vars.redundancy=1", "warmup=3s", "duration=8s")
		r.Want("inputs_repeated.count", 0, 0)
		r = runVirtual(t, profile, "bots=1", "network={rtt: 60ms, events: [{from: 3s, for: 1h, loss: 10%}]}", "options.vars.redundancy=1", "warmup=3s", "duration=13s")
		r.Want("inputs_repeated.ratio", 0.04, 0.5)
		r.Want("corrections.count", 1, 1000)
	})
}
