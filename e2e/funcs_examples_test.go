//go:build unix && long

package e2e

import (
	"os/exec"
	"testing"
)

// Each is a module of its own, so that its libraries stay out of loadbot's.
func TestTheExamplesOfOrdinaryGo(t *testing.T) {
	for _, name := range []string{"goserver", "pion", "quic", "websocket"} {
		cmd := exec.CommandContext(t.Context(), "go", "test", "-C", "../examples/"+name, "-count=1", "./...")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", cmd, err, output)
		}
	}
}
