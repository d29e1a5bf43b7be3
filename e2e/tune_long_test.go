//go:build unix && long

package e2e

import (
	"syscall"
	"testing"
)

// It is long because the first line of progress takes seconds to come.
func TestInterruptedTunePrintsWhatItHas(t *testing.T) {
	t.Parallel()
	p := start(t, "tune storm --vary client.min_buffer=1,2 --seeds 20000 --json --out o")
	p.says(`of 80,000 runs, .* left`)
	p.signal(syscall.SIGINT)
	var s sweepDocument
	if p.wait(130).decode(&s); !s.Partial || len(s.Candidates) != 2 || p.fileText("o/tune.json") != p.stdout.String() {
		t.Errorf("got %+v", s)
	}
}
