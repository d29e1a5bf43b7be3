package capacity

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

func (r *trialRamp) find(t *testing.T, o overload, profile string) (found *finding.Capacity, err error) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var request Request
		if request, err = r.plan(t, o, profile); err != nil {
			t.Fatal(err)
		}
		request.Ceiling = 48
		found, err = r.Find(t.Context(), request)
	})
	return found, err
}

func TestARampGivesNoCapacityThatTheWireCannotShow(t *testing.T) {
	for name, c := range map[string]struct {
		overload     overload
		profile, why string
	}{
		"if the server only answers":                {answersLate, "bots: 8", "only answer"},
		"if it sends only what has changed":         {sendsChanges, "bots: 8", "no even beat"},
		"if its beat shows only once it has slowed": {sendsChangesOfAll, "bots: 8", "slow already"},
		"if other packets come to hide its beat":    {chatters, "bots: 8", "more packets"},
		"if it is slow with the fewest bots":        {slowsDown, "groups: {hosts: {bots: 30, scale: false}, guests: {bots: 4}}", "slow already"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			found, err := new(trialRamp).find(t, c.overload, c.profile)
			if err != nil || found.MaxBots != 0 || found.Verdict != result.Invalid {
				t.Fatalf("%s with %d bots, after trying %v: %v", found.Verdict, found.MaxBots, counts(found), err)
			}
			if why := found.Unjudged; !strings.Contains(why, c.why) || !strings.Contains(why, "--threshold") {
				t.Errorf("the reason is %q", why)
			}
		})
	}
}

func TestARampFindsTheLimitOfAGameWithALobby(t *testing.T) {
	for _, profile := range []string{"bots: 8", "bots: 40"} {
		t.Run(profile, func(t *testing.T) {
			t.Parallel()
			r := trialRamp{lobbyNeeds: 8}
			found, err := r.find(t, slowsDown, profile)
			if err != nil || found.MaxBots < plantedLimit-2 || found.MaxBots > plantedLimit+2 {
				t.Errorf("found %d bots, after trying %v: %v", found.MaxBots, counts(found), err)
			}
		})
	}
}

func TestAMatchThatNeedsMorePlayersThanItsServerCarriesHasNoCapacity(t *testing.T) {
	r := trialRamp{lobbyNeeds: 30}
	found, err := r.find(t, slowsDown, "bots: 30, duration: 8s")
	if found.MaxBots != 0 || found.Steps[0].Verdict != result.Fail || err == nil || !strings.Contains(err.Error(), "has not begun") {
		t.Errorf("found %d bots, after trying %v: %v", found.MaxBots, counts(found), err)
	}
}

func TestARampThatIsStoppedGivesNoCapacityByAnUncheckedBeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r trialRamp
		request, err := r.plan(t, answersLate, "bots: 8")
		if err != nil {
			t.Fatal(err)
		}
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		request.Keep = func(sofar *finding.Capacity) {
			if sofar.MaxBots != 0 {
				t.Errorf("a checkpoint gives %d bots", sofar.MaxBots)
			}
			if len(sofar.Steps) == 3 {
				stop()
			}
		}
		if found, err := r.Find(ctx, request); err == nil || found.MaxBots != 0 || found.Unjudged != beatUnchecked {
			t.Errorf("found %d bots and %q, after trying %v: %v", found.MaxBots, found.Unjudged, counts(found), err)
		}
	})
}
