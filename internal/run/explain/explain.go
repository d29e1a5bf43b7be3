// Package explain makes a story of one bot's samples: those of a replay, or those that its flight recorder kept.
//
// It sees only what the bot records, so it works for any driver.
package explain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/engine"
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
	t.stopAt = q.Until
	for _, group := range p.Groups {
		t.stopAt = max(t.stopAt, q.Until+2*group.Client.Timeout)
	}
	t.stop = enough
	replayed, err := test.Replay(replaying, engine.Tracer{Bot: q.Bot, Listener: t}, q.Options)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	if len(replayed.Run.Faults) > 0 {
		return nil, fmt.Errorf("the replay broke off: %s", replayed.Run.Faults[0])
	}

	group, match := test.Place(q.Bot)
	s := &story.Story{Version: q.Options.Version, Bot: q.Bot, Group: group.Name, Match: &match, Seed: p.Seed, Warmup: result.Seconds(p.Warmup)}
	for _, phase := range p.Phases {
		s.Phases = append(s.Phases, result.Span{Name: phase.Name, From: phase.From, Until: phase.Until})
	}
	for _, span := range group.Network.Spans(p.Duration) {
		s.LinkEvents = append(s.LinkEvents, result.Span{Name: span.Label, From: span.From, Until: span.Until})
	}
	t.fill(s, replayed, q.Verbose)
	s.Estimate = estimateOf("match", replayed, s.Group)
	if replayed.Run.NoDigest != "" {
		s.Notes = append(s.Notes, "another run may differ: "+replayed.Run.NoDigest)
	}
	s.Twin = p.Clock == clock.Real
	if q.Saved == nil {
		return s, nil
	}
	return q.check(s, replayed, test)
}

// fill completes a story that says whose it is, and has its phases and link events. The result tells what the game measures.
func (t *trace) fill(s *story.Story, measured *result.Result, verbose bool) {
	s.Format, s.From, s.Until = story.Format, result.Seconds(t.from), result.Seconds(t.until)
	s.Corrections, s.Moments, s.Listed = t.corrections, t.moments, []story.Span{{From: s.From, Until: s.Until}}
	t.clips.fill(s)
	for _, phase := range s.Phases {
		t.note(story.Event{Kind: story.Phase, Cause: phase.Name, Count: 1}, phase.From, phase.Until)
	}
	for _, span := range s.LinkEvents {
		t.note(story.Event{Kind: story.LinkEvent, Cause: span.Name, Count: 1}, span.From, span.Until)
	}
	t.noteBlame(measured)
	s.Events = story.Narrate(t.finish(), t.tick, verbose)

	reports := func(name string) bool {
		return measured.Metrics[name] != nil && measured.Run.Lacks(result.Figure{Metric: name, Group: s.Group}) == ""
	}
	s.Totals, s.Causes = map[story.Kind]int{story.LostUp: 0, story.LostDown: 0}, map[string]int{}
	for _, kind := range append(slices.Collect(maps.Values(kinds)), story.Corrected) {
		if reports(string(kind)) {
			s.Totals[kind] = 0
		}
	}
	for _, e := range s.Events {
		s.Totals[e.Kind] += e.Count
	}
	for _, c := range s.Corrections {
		s.Causes[c.Cause]++
	}
	for _, name := range []string{"correction_distance", "replay_depth"} {
		if len(s.Corrections) > 0 && !reports(name) {
			s.Notes = append(s.Notes, fmt.Sprintf("the game reports no %s, so the charts and the JSON give it as 0", name))
		}
	}
	if s.From < s.Warmup {
		s.Notes = append(s.Notes, fmt.Sprintf("the run's figures leave out the warm-up, which ends at %s", s.Warmup))
	}
}

// noteBlame tells of the trouble that a bot's own events do not show. Without it, a stall of the tester would pass for the game's.
func (t *trace) noteBlame(r *result.Result) {
	for _, b := range r.Blame {
		if b.Party != blame.Tester && b.Party != blame.Server || time.Duration(b.Until) <= t.from {
			continue
		}
		what := b.Text
		if b.Bots < r.Run.Bots*r.Runs() {
			what += " (for some of the bots)"
		}
		t.note(story.Event{Kind: story.Blame, Cause: what, Count: 1}, max(time.Duration(b.From), t.from), time.Duration(b.Until))
	}
}

// estimateOf is nil if all of a group's corrections have causes.
func estimateOf(scope string, r *result.Result, group string) *story.Estimate {
	if r.Estimate == nil || r.Estimate.Groups[group] == nil || r.Estimate.Groups[group].Corrections == 0 {
		return nil
	}
	return &story.Estimate{Of: scope, Breakdown: r.Estimate.Groups[group].Breakdown}
}
