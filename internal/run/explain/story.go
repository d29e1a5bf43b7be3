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

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
)

// Format is the version of the JSON form of a Story.
const Format = 1

// A Story is what happened to one bot from one time until another.
type Story struct {
	Format  int    `json:"format"`
	Version string `json:"version"`
	Bot     int    `json:"bot"`
	Group   string `json:"group"`
	Match   int    `json:"match"`
	Seed    uint64 `json:"seed"`
	// Twin says that the run was on the real clock, and so had other events.
	Twin  bool           `json:"twin"`
	From  result.Seconds `json:"from"`
	Until result.Seconds `json:"until"`
	Notes []string       `json:"notes,omitempty"`
	// Events are in order of their beginning.
	Events []Event `json:"events"`
	// Corrections lists each one, where Events may join several.
	Corrections []Correction `json:"corrections"`
	// Totals counts the events of each kind. It lacks a metric that the driver does not measure.
	Totals map[Kind]int `json:"totals"`

	// The rest is for charts.
	Moments            []Moment       `json:"-"`
	Warmup             result.Seconds `json:"-"`
	Phases, LinkEvents []result.Span  `json:"-"`
}

// A Correction is one snapshot that changed the bot's predicted state.
type Correction struct {
	At            result.Seconds `json:"at"`
	Cause         string         `json:"cause"`
	Metres        float64        `json:"distance_m"`
	ReplayedTicks int            `json:"replayed_ticks"`
}

// A Moment sums up a short stretch of the story.
type Moment struct {
	At                  result.Seconds
	Lead, Depth, Target Mean
	// Place is the stretch's worst prediction, if it had any.
	Place *Place
}

// A Place is where the bot predicted that an input would leave it, and where it did.
type Place struct {
	At              result.Seconds
	Predicted, True play.Vec
}

// Miss is how far out the prediction was, in metres.
func (p Place) Miss() float64 { return p.Predicted.Sub(p.True).Length() }

// A Mean averages samples.
type Mean struct{ sum, count float64 }

func (m *Mean) add(value float64) { m.sum, m.count = m.sum+value, m.count+1 }

// Value returns the mean, and false if there were no samples.
func (m Mean) Value() (float64, bool) { return m.sum / m.count, m.count > 0 }

// A Request says whose story to tell, and which part.
type Request struct {
	Bot         int
	From, Until time.Duration
	// Verbose gives each lone lost packet an event of its own.
	Verbose bool
	Options run.Options
}

// Tell replays the bot's match and returns its story.
func Tell(ctx context.Context, test *run.Test, q Request) (*Story, error) {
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
	s := &Story{
		Format: Format, Version: q.Options.Version, Bot: q.Bot, Group: group.Name, Match: match, Seed: p.Seed,
		From: result.Seconds(q.From), Until: result.Seconds(q.Until), Warmup: result.Seconds(p.Warmup),
		Corrections: t.corrections, Moments: t.moments, Totals: map[Kind]int{LostUp: 0, LostDown: 0},
	}
	for _, kind := range append(slices.Collect(maps.Values(kinds)), Corrected) {
		if replayed.Metrics[string(kind)] != nil {
			s.Totals[kind] = 0
		}
	}
	for _, phase := range p.Phases {
		s.Phases = append(s.Phases, result.Span(phase))
		t.note(Event{Kind: Phase, Cause: phase.Name, Count: 1}, phase.From, phase.Until)
	}
	for _, span := range group.Network.Spans(p.Duration) {
		s.LinkEvents = append(s.LinkEvents, result.Span{Name: span.Label, From: span.From, Until: span.Until})
		t.note(Event{Kind: LinkEvent, Cause: span.Label, Count: 1}, span.From, span.Until)
	}
	s.Events = narrate(t.finish(), p.Server.Tick, q.Verbose)
	for _, e := range s.Events {
		s.Totals[e.Kind] += e.Count
	}
	if q.From < p.Warmup {
		s.Notes = append(s.Notes, fmt.Sprintf("the run's figures leave out the warm-up, which ends at %s", s.Warmup))
	}
	return s, nil
}
