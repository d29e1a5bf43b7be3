//go:build linux && long

package exec

import (
	"testing"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/result"
)

func TestSuperTuxKartRacesFromItsProfile(t *testing.T) {
	testenv.Program(t, "/usr/games/supertuxkart")
	if !isolated(t) {
		return
	}
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		r := drivertest.Run(t, Driver, "../../examples/supertuxkart/profile.yaml")
		if r.Verdict != result.Pass || r.Run.PlayingFrom == 0 {
			t.Errorf("the verdict is %s for %q, with play from %s", r.Verdict, r.Reasons, r.Run.PlayingFrom)
		}
		r.Want("bots_joined.count", 3, 3)
		// In a race, the server sends its state 10 times a second, and only the karts that drive have inputs to send.
		r.Want("packets_down.rate", 9, 100)
		r.Want("bytes_up{group=racers}.rate", r.Figure("bytes_up{group=host}.rate"), 1e6)
	})
}
