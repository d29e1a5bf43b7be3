//go:build long && linux

package script

import (
	"os/exec"
	"path/filepath"
	"testing"

	programs "github.com/loadbot-project/loadbot/bots/exec"
	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/internal/result"
)

func TestTheExample(t *testing.T) {
	dir, npm := drivertest.InstallExample(t, "script")
	t.Run("passes its type check and its linter, as does the starter", func(t *testing.T) {
		const starter = "../../internal/cli/starter/"
		if output, err := exec.Command("cp", starter+"bot.ts", starter+"loadbot.d.ts", dir).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		if err := npm("run", "check"); err != nil {
			t.Error(err)
		}
	})
	for _, protocol := range []string{"udp", "ws"} {
		t.Run("repeats on the virtual clock over "+protocol, func(t *testing.T) {
			play := func() drivertest.Result {
				return drivertest.Run(t, drivertest.WithStarter{Driver: Driver, Starter: programs.Driver}, filepath.Join(dir, "profile.yaml"),
					"options.vars.protocol="+protocol, "clock=virtual", "bots=4", "duration=6s")
			}
			first, again := play(), play()
			first.Want("snapshots.rate", 19, 21)
			if first.Verdict != result.Pass || first.Digest == "" || first.Digest != again.Digest {
				t.Errorf("one seed gave the digests %q and %q", first.Digest, again.Digest)
			}
		})
	}
}

func TestBufferDecayIsATradeInAStorm(t *testing.T) {
	const storm = "../../profiles/storm.yaml"
	for _, group := range []string{"driver: skate", "driver: script, options: {script: ../examples/script/skater.ts}"} {
		play := func(decay string) (corrections, delay float64) {
			r := drivertest.Run(t, onSkate, storm, "driver=skate", "groups={all: {bots: 24, "+group+"}}", "client.buffer_decay="+decay, "thresholds=[]")
			return r.Figure("corrections.rate"), r.Figure("input_queue_delay.mean")
		}
		slowCorrections, slowDelay := play("0.5")
		fastCorrections, fastDelay := play("8")
		if slowCorrections >= fastCorrections || slowDelay <= fastDelay {
			t.Errorf("with %s, a faster decay must bring more corrections and less delay", group)
		}
	}
}
