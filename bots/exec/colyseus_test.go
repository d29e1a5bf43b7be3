//go:build long && linux

package exec

import (
	"path/filepath"
	"testing"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

func TestColyseus(t *testing.T) {
	dir, npm := drivertest.InstallExample(t, "colyseus")
	profile := filepath.Join(dir, "profile.yaml")
	t.Run("passes its type check and its linter", func(t *testing.T) {
		if err := npm("run", "check"); err != nil {
			t.Error(err)
		}
	})
	for push, corrections := range map[string][2]float64{"0": {0, 0}, "2": {0.35, 0.65}} {
		t.Run("100 bots over 4g, pushed every "+push+" s", func(t *testing.T) {
			testenv.Undisturbed(t, func(t *testenv.Attempt) {
				r := drivertest.Run(t, Driver, profile, "options.vars.push="+push, "warmup=4s", "duration=8s", "late_frames_allowed=100%")
				r.Want("bots_joined.count", 100, 100)
				r.Want("bots_dropped.count", 0, 0)
				r.Want("snapshots.rate", 10, 21)
				r.Want("corrections.rate", corrections[0], corrections[1])
				r.Want("retransmissions{direction=down}.count", 1, 1000)
				r.Want("stream_delay{direction=up}.p50", 35, 45)
			})
		})
	}
	t.Run("loss raises the gaps between snapshots", func(t *testing.T) {
		r := runVirtual(t, profile, "bots=8", "warmup=3s", "duration=8s", "join.over=100ms",
			"groups={clean: {bots: 4, network: {base: 4g, loss: 0%}}, lossy: {bots: 4, network: {base: 4g, loss: 4%, burst: 1}}}")
		r.Want("snapshot_gap{group=lossy}.p99", 1.25*r.Figure("snapshot_gap{group=clean}.p99"), 1000)
		r.Want("corrections.count", 0, 0)
	})
}
