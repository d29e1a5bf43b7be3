package run

import (
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/engine"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/result/estimate"
)

// A counts recorder sums the counters that are stamped before an end.
type counts struct {
	metric.Discard
	end          time.Duration
	sums         map[metric.ID]float64
	drops        [2]float64
	paths, lives float64
}

func (c *counts) Track(play.Sighting) { c.paths++ }

func (c *counts) Preceded(time.Duration, estimate.Signs) {}

func (c *counts) Packet(sent path.Transmission) {
	if sent.Drop != 0 && sent.At < c.end {
		c.drops[sent.Direction]++
	}
}

func (c *counts) Status(_ time.Duration, status driver.Status) {
	if status.State == driver.Playing {
		c.lives++
	}
}

func (c *counts) Count(id metric.ID, at time.Duration, n int) {
	if at < c.end {
		c.sums[id] += float64(n)
	}
}

func TestAReplayShowsWhatTheRunCounted(t *testing.T) {
	// A group of one gives the whole run's figures for bot 17.
	const profile = virtualEcho + `
duration: 5s
network: bad
groups:
  before: {bots: 17}
  it: {bots: 1, stay: 2s, rejoin: true}
  after: {bots: 12}
`
	whole := ran(t, prepared(t, &echo{}, profile), Options{})
	for _, clock := range []string{"virtual", "real"} {
		test := prepared(t, &echo{}, profile, "clock="+clock)
		samples := &counts{end: test.profile.Duration, sums: map[metric.ID]float64{}}
		res, err := test.Replay(t.Context(), engine.Tracer{Bot: 17, Listener: samples}, Options{})
		drops, paths, lives := samples.drops, samples.paths, samples.lives
		if err != nil {
			t.Fatal(err)
		}
		for name, got := range map[string]float64{
			"snapshots": samples.sums[metric.Snapshots], "shots": samples.sums[metric.Shots],
			"packets_dropped": drops[path.Up] + drops[path.Down], "bots_joined": lives,
		} {
			if want := value(t, whole, name+"{group=it}.count"); got != want || got == 0 {
				t.Errorf("%s clock: the replay shows %v %s, and the run counted %v", clock, got, name, want)
			}
		}
		if drops[path.Up] == 0 || drops[path.Down] == 0 || paths < samples.sums[metric.Snapshots] {
			t.Errorf("%s clock: the replay shows the drops %v and %v points of the path", clock, drops, paths)
		}
		if others := value(t, res, "bots_joined.count") - lives; others != 11 {
			t.Errorf("%s clock: %v other bots played, want the 11 of the match", clock, others)
		}
	}
}

func TestWhatCannotBeReplayed(t *testing.T) {
	_, err := prepared(t, &echo{}, virtualEcho+"bots: 12").Replay(t.Context(), engine.Tracer{Bot: 12}, Options{})
	expectError(t, err, "there is no bot 12", "0 to 11")
	_, err = prepared(t, &echo{}, realEcho+"target: 127.0.0.1:1").Replay(t.Context(), engine.Tracer{}, Options{})
	expectError(t, err, "cannot be replayed", "a target")
}
