package script

import (
	"slices"
	"testing"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/internal/result/story"
)

func tell(t *testing.T, file string, settings ...string) *story.Story {
	t.Helper()
	return drivertest.Tell(t, onSkate, "", slices.Concat([]string{scripted(file)}, briefly, settings)...)
}

func TestAStateWithXAndYCanBePlayedBack(t *testing.T) {
	drivertest.WantSnaps(t, tell(t, skater, "network={rtt: 60ms, events: [{from: 1s, until: 1.9s, loss: 100%}]}"))
}

func TestTheViewOfAStepIsTracked(t *testing.T) {
	s := tell(t, write(t, "bot.ts", `export default function (bot: any) {
		const socket = bot.udp();
		bot.joined();
		setInterval(() => {
			socket.send(new Uint8Array(4));
			bot.step({ self: { team: 1, position: [1, 2] }, others: [{ id: 7, team: 1, position: [3, 4, 5] }, { id: 8, alive: false }] });
		}, 50);
	}`))
	if own := s.Tracks.Predicted; len(own) < 50 || own[0].Position != (story.Position{1, 2}) {
		t.Errorf("the player's track is %v", own)
	}
	last := s.Tracks.Others[len(s.Tracks.Others)-1]
	if last.ID != 7 || !last.Ally || last.Places[0].Position != (story.Position{3, 4, 5}) {
		t.Errorf("the others are %v", s.Tracks.Others)
	}
}
