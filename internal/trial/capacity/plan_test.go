package capacity

import (
	"fmt"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/run"
)

func TestPlanFollowsTheProfileAndSaysWhatItCannotShow(t *testing.T) {
	const targets = "target: ['127.0.0.1:1', '127.0.0.1:2'], thresholds: [rtt.p99 < 1s]"
	for text, want := range map[string]string{
		"{bots: 4, bots_per_target: 6, " + targets + "}":  "4 to 12 true [rtt.p99 rtt.mean tick_time.p99 frames_late.ratio] [with this bots_per_target",
		"{join: {over: 9s}, " + targets + "}":             "[bots were still joining until 9s",
		"{join: {over: 9s}, warmup: 9s, " + targets + "}": "frames_late.ratio] []",
		"{clock: virtual}":                                "240 to 500 false [rtt.mean] [with no thresholds",
		"{thresholds: [rtt.p99 < 1s]}":                    "[the server shared this machine",
	} {
		p, err := profiles.Parse([]byte(text), ".")
		if err != nil {
			t.Fatal(err)
		}
		test, err := run.Prepare(p, drivers.Shipped())
		if err != nil {
			t.Fatal(err)
		}
		r, notes, err := Plan(test, 500, []string{"rtt.avg"})
		if got := fmt.Sprint(r.Start, " to ", r.Ceiling, r.Repeat, r.Figures, notes); err != nil || !strings.Contains(got, want) {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}
