// Package explain replays one bot, and makes a story of its samples.
//
// It sees only what the bot records, so it works for any driver that can run
// on the virtual clock.
package explain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/story"
	"github.com/loadbot-project/loadbot/internal/run"
)

// A Request says whose story to tell, and which part.
type Request struct {
	Bot         int
	From, Until time.Duration
	// Verbose gives each lone lost packet an event of its own.
	Verbose bool
	// Saved, unless nil, is the run whose profile is replayed. Changed says that
	// a setting other than the seed has been laid over that.
	Saved   *result.Result
	Changed bool
	Options run.Options
}

// Tell replays the bot's match and returns its story.
func Tell(ctx context.Context, test *run.Test, q Request) (*story.Story, error) {
	p := test.Profile()
	replaying, enough := context.WithCancel(ctx)
	defer enough()
	t := newTrace(q.From, q.Until, p.Duration, p.Server.Tick)
	// News of a tick may take as long to reach the bot as it will wait for any.
	for _, group := range p.Groups {
		t.stopAt = max(t.stopAt, q.Until+2*group.Client.Timeout)
	}
	t.stop = enough
	replayed, err := test.Replay(replaying, t.tracer(q.Bot), q.Options)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	if len(replayed.Run.Faults) > 0 {
		return nil, fmt.Errorf("the replay broke off: %s", replayed.Run.Faults[0])
	}

	group, match := test.Place(q.Bot)
	s := &story.Story{
		Format: story.Format, Version: q.Options.Version, Bot: q.Bot, Group: group.Name, Match: match, Seed: p.Seed,
		From: result.Seconds(q.From), Until: result.Seconds(q.Until), Warmup: result.Seconds(p.Warmup),
		Corrections: t.corrections, Moments: t.moments, Totals: map[story.Kind]int{story.LostUp: 0, story.LostDown: 0},
	}
	s.Listed, s.Causes = []story.Span{{From: s.From, Until: s.Until}}, map[string]int{}
	for _, c := range s.Corrections {
		s.Causes[c.Cause]++
	}
	t.clips.fill(s)
	for _, kind := range append(slices.Collect(maps.Values(kinds)), story.Corrected) {
		if replayed.Metrics[string(kind)] != nil {
			s.Totals[kind] = 0
		}
	}
	for _, phase := range p.Phases {
		s.Phases = append(s.Phases, result.Span{Name: phase.Name, From: phase.From, Until: phase.Until})
		t.note(story.Event{Kind: story.Phase, Cause: phase.Name, Count: 1}, phase.From, phase.Until)
	}
	for _, span := range group.Network.Spans(p.Duration) {
		s.LinkEvents = append(s.LinkEvents, result.Span{Name: span.Label, From: span.From, Until: span.Until})
		t.note(story.Event{Kind: story.LinkEvent, Cause: span.Label, Count: 1}, span.From, span.Until)
	}
	s.Events = story.Narrate(t.finish(), p.Server.Tick, q.Verbose)
	for _, e := range s.Events {
		s.Totals[e.Kind] += e.Count
	}
	for _, name := range []string{"correction_distance", "replay_depth"} {
		if len(s.Corrections) > 0 && replayed.Metrics[name] == nil {
			s.Notes = append(s.Notes, fmt.Sprintf("the game reports no %s, so the charts and the JSON give it as 0", name))
		}
	}
	if replayed.Run.NoDigest != "" {
		s.Notes = append(s.Notes, "another run may differ: "+replayed.Run.NoDigest)
	}
	if q.From < p.Warmup {
		s.Notes = append(s.Notes, fmt.Sprintf("the run's figures leave out the warm-up, which ends at %s", s.Warmup))
	}
	s.Twin = p.Clock == clock.Real
	if q.Saved != nil {
		s.Twin = q.Saved.Run.Clock == clock.Real
		s.Notes = append(s.Notes, q.doubts(s, replayed, test)...)
	}
	return s, nil
}
