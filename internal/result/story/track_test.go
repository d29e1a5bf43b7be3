package story

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/result"
)

func TestEndsFindTheirCorrections(t *testing.T) {
	var s Story
	for _, ms := range []time.Duration{950, 1000, 1150, 1150, 3000} {
		s.Corrections = append(s.Corrections, Correction{At: result.Seconds(ms * time.Millisecond)})
	}
	// The first has no ends, and the samples of the third and fourth came in a batch.
	var sightings []play.Sighting
	for _, ms := range []time.Duration{1000, 1080, 1130, 2000} {
		sightings = append(sightings,
			play.Sighting{At: ms * time.Millisecond, Of: play.Mispredicted, Position: play.Vec{X: float64(ms)}},
			play.Sighting{At: ms * time.Millisecond, Of: play.Corrected, Position: play.Vec{Y: float64(ms)}})
	}
	s.Locate(sightings)
	var got [][2]*Position
	for _, c := range s.Corrections {
		got = append(got, [2]*Position{c.From, c.To})
	}
	if diff := cmp.Diff([][2]*Position{{}, {{1000}, {0, 1000}}, {{1080}, {0, 1080}}, {{1130}, {0, 1130}}, {}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestPositionsThatTellNothingAreLeftOut(t *testing.T) {
	var s Story
	s.Locate([]play.Sighting{{At: 1}, {At: 2}, {Of: play.Other, Position: play.Vec{X: 1}}})
	s.Locate([]play.Sighting{{Position: play.Vec{X: math.NaN()}}, {Position: play.Vec{Z: math.Inf(1)}}})
	if diff := cmp.Diff(Tracks{}, s.Tracks); diff != "" {
		t.Error(diff)
	}
}
