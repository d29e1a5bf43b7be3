package plot

import (
	"slices"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/story"
)

const second = result.Seconds(time.Second)

// withLeap has corrections of 0.1 to 0.4 m at 1 to 4 s, and a far one at 5 s.
func withLeap(cause string, metres float64) *story.Story {
	s := &story.Story{Until: 10 * second, Full: []story.Span{{Until: 10 * second}}, Packets: []story.Packet{{}}}
	for i, far := range []float64{0.1, 0.2, 0.3, 0.4, metres} {
		at := result.Seconds(i+1) * second
		s.Corrections = append(s.Corrections, story.Correction{At: at, Metres: far})
		s.Tracks.Confirmed = append(s.Tracks.Confirmed, story.Place{At: at, Miss: story.Position{far}})
	}
	s.Corrections[4].Cause = cause
	return s
}

func TestLeapsDoNotFlattenTheCharts(t *testing.T) {
	for _, s := range []*story.Story{withLeap("respawn", 2), withLeap("", 40)} {
		charts := StoryTimeline(s).Charts
		if len(charts) != 2 {
			t.Fatalf("there are %d charts", len(charts))
		}
		for _, c := range charts {
			if marks := c.Series[len(c.Series)-1]; c.Y.Max > 0.6 || marks.Name != "off the scale" || len(c.Stops) != 5 {
				t.Errorf("%s reaches %v m, has %d stops, and ends in %+v", c.Title, c.Y.Max, len(c.Stops), marks)
			}
		}
		if start := StoryPlayback(s).Start; start != 4*second {
			t.Errorf("the player opens at %v", start)
		}
	}
	if top := corrections(withLeap("repeated_input", 4.5)).Y.Max; top < 4.5 {
		t.Errorf("a snap-back of 4.5 m is off a scale of %v m", top)
	}
}

func TestOnlyWhatWasKeptInFullIsPlayed(t *testing.T) {
	s := withLeap("", 0.5)
	s.Full = []story.Span{{From: 2 * second, Until: 4 * second}}
	p := StoryPlayback(s)
	if len(p.Corrections) != 2 || !slices.Equal(p.Elsewhere, []result.Seconds{second, 4 * second, 5 * second}) || p.Start != 3*second || p.IsWhole() {
		t.Errorf("the player is given %+v", p)
	}
}
