//go:build unix && long

package e2e

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/chans"
)

func TestARunThatIsKilledAtAnyMomentLeavesAResult(t *testing.T) {
	killAtRandom(t, 12, 9*time.Second)
}

// Chance would hardly ever hit the few milliseconds in which a checkpoint is written.
func TestARunThatIsKilledWhileItSavesLeavesAResult(t *testing.T) {
	t.Parallel()
	killAfter(t, killedRuns[0], func(run *process, out string) {
		for !chans.ClosesWithin(run.ended, 200*time.Microsecond) {
			halfWritten, _ := filepath.Glob(filepath.Join(out, ".*.tmp"))
			if _, err := os.Stat(filepath.Join(out, "result.json")); err == nil && halfWritten != nil {
				return
			}
		}
	})
}
