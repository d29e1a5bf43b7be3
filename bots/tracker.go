package bots

import (
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/play"
)

// These are the least times between sightings. They are a little short of 50 and 200 ms, so that 60 Hz gives every 3rd and 12th tick.
const (
	selfEvery   = 45 * time.Millisecond
	othersEvery = 195 * time.Millisecond
)

// A Tracker hands a bot's positions to its story, no more often than playing them back needs.
// The methods that end in Due spare a bot the work of finding the rest.
type Tracker struct {
	track                                    func(play.Sighting)
	nextPredicted, nextConfirmed, nextOthers time.Duration
}

// NewTracker returns one for which nothing is ever due, unless the bot's story is kept.
func NewTracker(config driver.BotConfig) Tracker { return Tracker{track: config.Track} }

// On reports whether the bot's story is kept.
func (t *Tracker) On() bool { return t.track != nil }

// PredictedDue reports whether Predicted would keep a position.
func (t *Tracker) PredictedDue(now time.Duration) bool { return t.On() && now >= t.nextPredicted }

// Predicted takes the player's position on its screen.
func (t *Tracker) Predicted(now time.Duration, position play.Vec) {
	if t.PredictedDue(now) {
		t.nextPredicted = now + selfEvery
		t.track(play.Sighting{At: now, Of: play.Predicted, Position: position})
	}
}

// ConfirmedDue reports whether Confirmed would keep a position.
func (t *Tracker) ConfirmedDue(taken time.Duration) bool { return t.On() && taken >= t.nextConfirmed }

// Confirmed takes the position that was first predicted for the input taken at a time, and the server's.
func (t *Tracker) Confirmed(taken time.Duration, predicted, confirmed play.Vec) {
	if t.ConfirmedDue(taken) {
		t.nextConfirmed = taken + selfEvery
		t.track(play.Sighting{At: taken, Of: play.Confirmed, Position: confirmed, Miss: confirmed.Sub(predicted).Length()})
	}
}

// Corrected takes the two ends of a correction that the bot has just recorded.
func (t *Tracker) Corrected(now time.Duration, from, to play.Vec) {
	if t.On() {
		t.track(play.Sighting{At: now, Of: play.Mispredicted, Position: from})
		t.track(play.Sighting{At: now, Of: play.Corrected, Position: to})
	}
}

// OthersDue reports whether it is time to call Other for each entity on the screen, and then waits for the next.
func (t *Tracker) OthersDue(now time.Duration) bool {
	if !t.On() || now < t.nextOthers {
		return false
	}
	t.nextOthers = now + othersEvery
	return true
}

// Other takes an entity's position on the screen. Call it only after OthersDue has said so.
func (t *Tracker) Other(now time.Duration, id play.EntityID, isAlly bool, position play.Vec) {
	of := play.Other
	if isAlly {
		of = play.Ally
	}
	t.track(play.Sighting{At: now, Of: of, ID: id, Position: position})
}

// View takes the player and the living others from a view.
func (t *Tracker) View(now time.Duration, view *play.View) {
	t.Predicted(now, view.Self.Position)
	if !t.OthersDue(now) {
		return
	}
	for i := range view.Others {
		if other := &view.Others[i]; other.Alive {
			t.Other(now, other.ID, other.Team != 0 && other.Team == view.Self.Team, other.Position)
		}
	}
}
