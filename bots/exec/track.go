package exec

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
)

const (
	// maxTracks bounds those that wait for a bot that is behind, and maxSnaps the corrections that it remembers.
	maxTracks = 64
	maxSnaps  = 64
)

// A track is where a client had its player after a snapshot, for the bot's story.
type track struct {
	Position *vector `json:"position"`
	// From is where the player was before the snapshot.
	From *vector `json:"from"`
	// Server is the server's position after the input that was taken Ago milliseconds before.
	Server *vector `json:"server"`
	Ago    float64 `json:"ago"`
	// Team is the player's, and Others are as in a view.
	Team   int `json:"team"`
	Others []struct {
		ID       play.EntityID `json:"id"`
		Team     int           `json:"team"`
		Alive    *bool         `json:"alive"`
		Position vector        `json:"position"`
	} `json:"others"`

	at time.Duration
}

// UnmarshalJSON leaves the track without a position for any other value, since a logger may use the word too.
func (t *track) UnmarshalJSON(text []byte) error {
	type plain track
	if json.Unmarshal(text, (*plain)(t)) != nil {
		*t = track{}
	}
	return nil
}

// A tracker hands a client's tracks and views to its bot's story.
type tracker struct {
	play.Tracker
	snaps []snap
}

type snap struct {
	at time.Duration
	by play.Vec
}

func (t *tracker) take(k *track) {
	position := k.Position.vec()
	if k.From != nil && *k.From != *k.Position {
		t.Corrected(k.at, k.From.vec(), position)
		t.snaps = append(slices.Delete(t.snaps, 0, max(0, len(t.snaps)-maxSnaps)), snap{k.at, position.Sub(k.From.vec())})
	}
	t.Predicted(k.at, position)
	if k.Server != nil && k.Ago >= 0 && k.Ago <= maxValue {
		taken := k.at - time.Duration(k.Ago*float64(time.Millisecond))
		t.Confirmed(taken, k.Server.vec().Sub(t.snappedSince(taken)), k.Server.vec())
	}
	if len(k.Others) > 0 && t.OthersDue(k.at) {
		for _, other := range k.Others {
			if other.Alive == nil || *other.Alive {
				t.Other(k.at, other.ID, k.Team != 0 && other.Team == k.Team, other.Position.vec())
			}
		}
	}
}

// snappedSince adds up the corrections after a time, which is how far out the prediction then was.
func (t *tracker) snappedSince(at time.Duration) (sum play.Vec) {
	for _, s := range t.snaps {
		if s.at > at {
			sum = sum.Add(s.by)
		}
	}
	return sum
}
