package drivertest

import (
	"math"
	"slices"
	"testing"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/result/story"
	"github.com/loadbot-project/loadbot/internal/run/explain"
)

// Tell replays what Prepare returns, and gives the story of bot 0.
func Tell(tb testing.TB, d driver.Driver, file string, settings ...string) *story.Story {
	tb.Helper()
	test, err := Prepare(d, file, settings...)
	if err != nil {
		tb.Fatal(err)
	}
	s, err := explain.Tell(tb.Context(), test, explain.Request{Until: test.Profile().Duration})
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

// WantSnaps checks that a story with corrections has all that playing them back needs.
func WantSnaps(tb testing.TB, s *story.Story) {
	tb.Helper()
	seconds := (s.Until - s.From).Float()
	for name, track := range map[string][]story.Place{"predicted": s.Tracks.Predicted, "confirmed": s.Tracks.Confirmed} {
		if rate := float64(len(track)) / seconds; rate < 5 || rate > 23 {
			tb.Errorf("the story has %.1f %s positions a second", rate, name)
		}
	}
	if !slices.ContainsFunc(s.Tracks.Confirmed, func(p story.Place) bool { return p.Miss.Length() > 0 }) || len(s.Corrections) == 0 {
		tb.Errorf("the story has no miss, or none of its %d corrections", len(s.Corrections))
	}
	for _, c := range s.Corrections {
		if c.From == nil || c.To == nil {
			tb.Fatalf("the correction at %v has no ends", c.At)
		}
		apart := math.Hypot(math.Hypot(c.To[0]-c.From[0], c.To[1]-c.From[1]), c.To[2]-c.From[2])
		if math.Abs(apart-c.Metres) > 0.003 { // All are rounded to millimetres.
			tb.Errorf("the correction at %v is of %v m, and its ends are %v m apart", c.At, c.Metres, apart)
		}
	}
}
