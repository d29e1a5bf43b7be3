package arena_test

import (
	"testing"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/internal/games/drivers"
)

func TestAStoryShowsThePlayerAndBothTeams(t *testing.T) {
	s := drivertest.Tell(t, drivers.Shipped()[0], "", "clock=virtual", "bots=4", "join.over=0s", "duration=5s", "network=bad", "behaviour=masher", "client.redundancy=1")
	drivertest.WantSnaps(t, s)
	allies := 0
	for _, other := range s.Tracks.Others {
		if other.Ally {
			allies++
		}
	}
	if len(s.Tracks.Others) != 3 || allies != 1 {
		t.Errorf("in a match of two against two, the bot saw %d others, of which %d were allies", len(s.Tracks.Others), allies)
	}
}
