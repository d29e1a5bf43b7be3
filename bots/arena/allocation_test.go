//go:build !race

package arena

import (
	"runtime"
	"testing"

	"github.com/loadbot-project/loadbot/driver"
)

// A longer run costs only the timeline's added points, and buffers that reach a new size.
func TestSteadyTicksOfAWholeRunAllocateNothing(t *testing.T) {
	allocations := func(duration string) float64 {
		var before, after runtime.MemStats
		r := &rig{onBot: func(config *driver.BotConfig) { config.Recorder = config.Recorder.(*diary).Recorder }}
		runtime.ReadMemStats(&before)
		r.play(t, "bots: 12\nduration: "+duration)
		runtime.ReadMemStats(&after)
		return float64(after.Mallocs - before.Mallocs)
	}
	// The timeline has as many points for either duration.
	const addedBotTicks = 12 * 60 * 170
	if each := (allocations("340s") - allocations("170s")) / addedBotTicks; each > 0.01 {
		t.Errorf("a bot's tick allocates %.4f times", each)
	} else {
		t.Logf("%.5f allocations for each added bot-tick", each)
	}
}
