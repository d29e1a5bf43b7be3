package play

import "time"

// These are the least times between sightings. They are a little short of 50 and 250 ms, so that 60 Hz gives every 3rd and 15th tick.
const (
	selfEvery   = 45 * time.Millisecond
	othersEvery = 245 * time.Millisecond
)

// A Tracker hands a bot's positions to its story, no more often than playing them back needs.
// The methods that end in Due spare a bot the work of finding the rest.
type Tracker struct {
	track                                    func(Sighting)
	nextPredicted, nextConfirmed, nextOthers time.Duration
}

// NewTracker takes the Track of a bot's config. If that is nil, nothing is ever due.
func NewTracker(track func(Sighting)) Tracker { return Tracker{track: track} }

// On reports whether the bot's story is kept.
func (t *Tracker) On() bool { return t.track != nil }

// PredictedDue reports whether Predicted would keep a position.
func (t *Tracker) PredictedDue(now time.Duration) bool { return t.On() && now >= t.nextPredicted }

// Predicted takes the player's position on its screen.
func (t *Tracker) Predicted(now time.Duration, position Vec) {
	if t.PredictedDue(now) {
		t.nextPredicted = now + selfEvery
		t.track(Sighting{At: now, Of: Predicted, Position: position})
	}
}

// ConfirmedDue reports whether Confirmed would keep a position.
func (t *Tracker) ConfirmedDue(taken time.Duration) bool { return t.On() && taken >= t.nextConfirmed }

// Confirmed takes the position that was first predicted for the input taken at a time, and the server's.
func (t *Tracker) Confirmed(taken time.Duration, predicted, confirmed Vec) {
	if t.ConfirmedDue(taken) {
		t.nextConfirmed = taken + selfEvery
		t.track(Sighting{At: taken, Of: Confirmed, Position: confirmed, Miss: confirmed.Sub(predicted)})
	}
}

// Corrected takes the two ends of a correction that the bot has just recorded.
func (t *Tracker) Corrected(now time.Duration, from, to Vec) {
	if t.On() {
		t.track(Sighting{At: now, Of: Mispredicted, Position: from})
		t.track(Sighting{At: now, Of: Corrected, Position: to})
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
func (t *Tracker) Other(now time.Duration, id EntityID, isAlly bool, position Vec) {
	of := Other
	if isAlly {
		of = Ally
	}
	t.track(Sighting{At: now, Of: of, ID: id, Position: position})
}

// Others takes the living ones of the entities on the screen of a player in a team.
func (t *Tracker) Others(now time.Duration, team int, others []Entity) {
	if len(others) == 0 || !t.OthersDue(now) {
		return
	}
	for i := range others {
		if other := &others[i]; other.Alive {
			t.Other(now, other.ID, team != 0 && other.Team == team, other.Position)
		}
	}
}

// View takes the player and the others from a view.
func (t *Tracker) View(now time.Duration, view *View) {
	if view.Self.Alive {
		t.Predicted(now, view.Self.Position)
	}
	t.Others(now, view.Self.Team, view.Others)
}
