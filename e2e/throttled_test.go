//go:build linux && long

package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

func TestDropsInTheMachinesSendQueueAreCounted(t *testing.T) {
	tc := testenv.Program(t, "tc")
	if os.Geteuid() != 0 {
		testenv.Missing(t, "root, for a network namespace")
	}
	throttle := "ip link set lo up && " + tc + ` qdisc add dev lo root tbf rate 800kbit burst 4k limit 4k && exec "$@"`
	s := startUnder(t, []string{"unshare", "-n", "sh", "-c", throttle, "sh"}, "serve --json --listen 127.0.0.1:0")
	address := s.says(`listening on (\S+)\n`)
	bots := startUnder(t, []string{"nsenter", "-n", "-t", fmt.Sprint(s.cmd.Process.Pid)},
		"run --json --bots 48 --duration 2s --network perfect --threshold inputs_repeated.count==0 --target", address, unhurried)
	bots.wait(exitInvalid).says(`this machine dropped`)
	s.stop().says(`this machine's queues dropped`)
	for name, p := range map[string]*process{"the bots": bots, "the server": s} {
		if dropped := p.result().Metrics["packets_dropped"].Causes["machine"]; dropped < 100 {
			t.Errorf("%s counted %v drops by the machine, want hundreds", name, dropped)
		}
	}
}
