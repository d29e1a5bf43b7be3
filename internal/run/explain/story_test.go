package explain

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result/story"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/netem"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A group of one gives the run's own figures for a bot.
const groupsOfOne = `
clock: virtual
duration: 6s
warmup: 2s
network: bad
behaviour: masher
server: {match_size: 2}
client: {redundancy: 1, timeout: 1s}
groups:
  a: {bots: 1}
  b: {bots: 1, stay: 2s, rejoin: true}
  c: {bots: 1, client: {render_rate: 30Hz}}
`

func prepared() *run.Test {
	return must(run.Prepare(must(profiles.Parse([]byte(groupsOfOne), ".")), drivers.Shipped()))
}

func TestTheCorrectionsToldAreThoseThatTheRunCounted(t *testing.T) {
	test := prepared()
	whole := must(test.Run(t.Context(), run.Options{}))
	for bot, group := range []string{"a", "b", "c"} {
		s := must(Tell(t.Context(), test, Request{Bot: bot, From: 2 * time.Second, Until: 6 * time.Second}))
		counted := whole.Groups[group].Metrics
		want := maps.Clone(counted["corrections"].Causes)
		maps.DeleteFunc(want, func(_ string, n int64) bool { return n == 0 })
		listed, told := map[string]int64{}, map[string]int64{}
		var farthest float64
		for _, c := range s.Corrections {
			listed[c.Cause]++
			farthest = max(farthest, c.Metres)
		}
		for _, e := range s.Events {
			if e.Kind == story.Corrected {
				told[e.Cause] += int64(e.Count)
			}
		}
		if len(want) == 0 || !maps.Equal(listed, want) || !maps.Equal(told, want) {
			t.Errorf("bot %d: the run counted %v; the story lists %v and tells %v", bot, want, listed, told)
		}
		if want, _ := counted["correction_distance"].Stat("max"); farthest != want {
			t.Errorf("bot %d was corrected by up to %v m, want %v", bot, farthest, want)
		}
		if got, want := s.Totals[story.Repeated], counted.Count("inputs_repeated"); int64(got) != want {
			t.Errorf("bot %d: %d inputs repeated, want %d", bot, got, want)
		}
		if !slices.IsSortedFunc(s.Events, func(a, b story.Event) int { return int(a.At - b.At) }) {
			t.Errorf("bot %d: the story is out of order", bot)
		}
	}
}

func TestANarrowStoryIsPartOfTheWholeOne(t *testing.T) {
	const from, until = 2 * time.Second, 3 * time.Second
	test := prepared()
	whole := must(Tell(t.Context(), test, Request{Until: 6 * time.Second}))
	want := slices.DeleteFunc(whole.Corrections, func(c story.Correction) bool { return time.Duration(c.At) < from || time.Duration(c.At) >= until })
	part := must(Tell(t.Context(), test, Request{From: from, Until: until}))
	if diff := cmp.Diff(want, part.Corrections); diff != "" || len(want) == 0 {
		t.Errorf("of %d corrections:\n%s", len(want), diff)
	}
}

func TestLikeEventsAreJoined(t *testing.T) {
	const ms, tick = time.Millisecond, 16 * time.Millisecond
	tr := newTrace(0, 9*time.Second, 9*time.Second, tick)
	for i := range time.Duration(4) {
		tr.drop(5020*ms+i*tick, path.Up, netem.Outage)
		tr.drop(time.Second+i*700*ms, path.Down, netem.Lost)
	}
	tr.CountCause(metric.Corrections, 5270*ms, metric.CauseRepeatedInput, 1)
	tr.Observe(metric.CorrectionDistance, 5270*ms, 0.31)
	tr.Observe(metric.ReplayDepth, 5270*ms, 17)
	for i := range time.Duration(3) {
		tr.Count(metric.InputsRepeated, 5130*ms+i*tick, 1)
	}
	for i, target := range []float64{1, 1, 4, 3, 2, 2.2} {
		tr.Observe(metric.BufferTarget, 4300*ms+time.Duration(i)*500*ms, target)
	}
	tr.Count(metric.InputsRepeated, 9*time.Second, 1)

	var got []string
	for _, e := range story.Narrate(tr.finish(), tick, false) {
		got = append(got, story.Clock(e.At)+" "+e.Text)
	}
	if diff := cmp.Diff([]string{
		"1.00 s 4 downlink packets were lost one at a time, until 3.10 s",
		"5.02 s 4 uplink packets were lost (outage)",
		"5.13 s the server repeated 3 inputs",
		"5.27 s the bot was corrected by 0.31 m and replayed 17 ticks (repeated_input)",
		"5.30 s its target rose from 1 to 4",
		"5.80 s its target fell from 4 to 2, until 6.30 s",
	}, got); diff != "" {
		t.Error(diff)
	}
}

// A staller is a game whose server stands still in its third second.
type (
	staller     struct{ driver.Driver }
	stalledGame struct{ hostedGame }
	stalled     struct{ driver.Match }
)

func (d staller) Prepare(settings driver.Settings) (driver.Game, error) {
	return stalledGame{participant.Of(must(d.Driver.Prepare(settings))).Game.(hostedGame)}, nil
}

func (g stalledGame) NewMatch(config driver.MatchConfig) driver.Match {
	return stalled{g.hostedGame.NewMatch(config)}
}

func (m stalled) Deadline() time.Duration {
	deadline := m.Match.Deadline()
	if deadline.Truncate(time.Second) == 2*time.Second {
		return 3 * time.Second
	}
	return deadline
}

func (m stalled) Advance(now time.Duration) {
	if now.Truncate(time.Second) != 2*time.Second {
		m.Match.Advance(now)
	}
}

func TestAReplayTellsOfAStallOfTheServer(t *testing.T) {
	shipped := drivers.Shipped()
	arena := shipped[slices.IndexFunc(shipped, func(d driver.Driver) bool { return d.Name() == "arena" })]
	test := must(run.Prepare(must(profiles.Parse([]byte("{clock: virtual, duration: 5s, bots: 2}"), ".")), []driver.Driver{staller{arena}}))
	s := must(Tell(t.Context(), test, Request{Until: 5 * time.Second}))
	if !slices.ContainsFunc(s.Events, func(e story.Event) bool { return e.Kind == story.Blame && e.Cause == "the server fell silent" }) {
		t.Errorf("the events are %v", s.Events)
	}
}
