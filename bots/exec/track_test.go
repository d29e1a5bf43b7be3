package exec

import (
	"slices"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
)

func TestTracksTellHowFarOutEachPredictionWas(t *testing.T) {
	const ms = time.Millisecond
	var seen []play.Sighting
	tracker := tracker{Tracker: play.NewTracker(func(s play.Sighting) { seen = append(seen, s) })}
	for i, line := range []string{
		`{"track": {"position": [4, 0], "from": [5, 0], "server": [2, 0], "ago": 80, "team": 1, "others": [{"id": 7, "team": 1, "position": [9, 9]}, {"id": 8, "alive": false}]}}`,
		// Its input was predicted before the last correction, and so was as far out.
		`12:00 INFO {"track": {"position": [5, 0], "from": [5, 0], "server": [3, 0], "ago": 80}}`,
		`{"track": {"position": [6, 0], "server": [4, 0], "ago": 80}}`,
		`{"track": "Monza"}`, `{"track": {"position": 3}}`,
	} {
		key := noticeKey.FindStringIndex(line)
		if r, _, ok := cutRecord([]byte(line), key[0], record.isNotice); ok {
			r.Track.at = time.Duration(100+50*i) * ms
			tracker.take(&r.Track)
		}
	}
	want := []play.Sighting{
		{At: 100 * ms, Of: play.Mispredicted, Position: play.Vec{X: 5}},
		{At: 100 * ms, Of: play.Corrected, Position: play.Vec{X: 4}},
		{At: 100 * ms, Of: play.Predicted, Position: play.Vec{X: 4}},
		{At: 20 * ms, Of: play.Confirmed, Position: play.Vec{X: 2}, Miss: play.Vec{X: -1}},
		{At: 100 * ms, Of: play.Ally, Position: play.Vec{X: 9, Y: 9}, ID: 7},
		{At: 150 * ms, Of: play.Predicted, Position: play.Vec{X: 5}},
		{At: 70 * ms, Of: play.Confirmed, Position: play.Vec{X: 3}, Miss: play.Vec{X: -1}},
		{At: 200 * ms, Of: play.Predicted, Position: play.Vec{X: 6}},
		{At: 120 * ms, Of: play.Confirmed, Position: play.Vec{X: 4}},
	}
	if !slices.Equal(seen, want) {
		t.Errorf("the sightings are\n%v, want\n%v", seen, want)
	}
}
