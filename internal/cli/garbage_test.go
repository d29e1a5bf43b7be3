package cli

import (
	"testing"

	"github.com/loadbot-project/loadbot/internal/profiles"
)

func TestOnlyScriptsOnTheRealClockGetRoomForGarbageAndNotWithoutBound(t *testing.T) {
	for text, want := range map[string]int{
		"{driver: script, bots: 400}":                 1000,
		"{driver: script, bots: 50000}":               110,
		"{groups: {a: {bots: 5, driver: script}}}":    1000,
		"{driver: script, bots: 400, clock: virtual}": 0,
		"{bots: 400}": 0,
	} {
		p, err := profiles.Parse([]byte(text), ".")
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := gcPercentFor(p); got != want {
			t.Errorf("%s: GOGC is %d, want %d", text, got, want)
		}
	}
}
