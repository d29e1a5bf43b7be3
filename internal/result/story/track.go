package story

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/result"
)

// Tracks are where a bot had itself and the others. Each track is in order of time.
type Tracks struct {
	// Predicted is the player as its screen showed it.
	Predicted []Place `json:"predicted,omitempty"`
	// Confirmed is where the server put the player, after the input that was taken at each time.
	Confirmed []Place `json:"confirmed,omitempty"`
	Others    []Other `json:"others,omitempty"`
}

// An Other is an entity as the player's screen showed it.
type Other struct {
	ID     play.EntityID `json:"id"`
	Ally   bool          `json:"ally"`
	Places []Place       `json:"places"`
}

// A Place is a position at a time.
type Place struct {
	At       result.Seconds `json:"at"`
	Position Position       `json:"position"`
	// Miss leads to a confirmed position from the one that was first predicted.
	Miss Position `json:"miss,omitzero"`
}

// A Position is x, y and z in metres.
type Position [3]float64

// Length is the distance from the origin.
func (p Position) Length() float64 { return play.Vec{X: p[0], Y: p[1], Z: p[2]}.Length() }

// Locate sets the story's tracks, and the two ends of the corrections that it already has.
func (s *Story) Locate(sightings []play.Sighting) {
	// A game that says nothing of positions leaves them all at the origin.
	if !slices.ContainsFunc(sightings, func(seen play.Sighting) bool { return seen.Of < play.Ally && seen.Position != play.Vec{} }) {
		return
	}
	slices.SortStableFunc(sightings, func(a, b play.Sighting) int { return cmp.Compare(a.At, b.At) })
	t := &s.Tracks
	for _, seen := range sightings {
		// JSON has no way to write a position that a game has lost.
		if size := seen.Position.Length() + seen.Miss.Length(); math.IsNaN(size) || math.IsInf(size, 0) {
			continue
		}
		place := Place{result.Seconds(seen.At), toMillimetres(seen.Position), toMillimetres(seen.Miss)}
		switch seen.Of {
		case play.Predicted:
			t.Predicted = append(t.Predicted, place)
		case play.Confirmed:
			t.Confirmed = append(t.Confirmed, place)
		case play.Mispredicted:
			s.unplaced(place.At).From = &place.Position
		case play.Corrected:
			s.unplaced(place.At).To = &place.Position
		case play.Ally, play.Other:
			other := t.other(seen.ID, seen.Of == play.Ally)
			other.Places = append(other.Places, place)
		}
	}
}

// unplaced returns the correction nearest to a time that has no end yet, or else a blank.
func (s *Story) unplaced(at result.Seconds) *Correction {
	// A program's kit may hold a correction's sample back for 100 ms.
	const slack = result.Seconds(120 * time.Millisecond)
	nearest, least := new(Correction), slack
	i, _ := slices.BinarySearchFunc(s.Corrections, at-slack, func(c Correction, at result.Seconds) int { return cmp.Compare(c.At, at) })
	for ; i < len(s.Corrections) && s.Corrections[i].At < at+slack; i++ {
		c := &s.Corrections[i]
		if apart := max(c.At-at, at-c.At); c.To == nil && apart < least {
			nearest, least = c, apart
		}
	}
	return nearest
}

func (t *Tracks) other(id play.EntityID, ally bool) *Other {
	i := slices.IndexFunc(t.Others, func(o Other) bool { return o.ID == id && o.Ally == ally })
	if i < 0 {
		i, t.Others = len(t.Others), append(t.Others, Other{ID: id, Ally: ally})
	}
	return &t.Others[i]
}

func toMillimetres(v play.Vec) Position {
	round := func(metres float64) float64 { return math.Round(metres*1000) / 1000 }
	return Position{round(v.X), round(v.Y), round(v.Z)}
}
