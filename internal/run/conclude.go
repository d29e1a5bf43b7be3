package run

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/engine"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// conclude makes the result, once everything has stopped.
func (s *session) conclude(meter Meter) (*result.Result, error) {
	t, p, played := s.test, s.test.profile, s.played
	profile, err := json.Marshal(p)
	if err != nil {
		return nil, fmt.Errorf("write the profile into the result: %w", err)
	}
	s.warnOf(played)
	outcome := record.Outcome{
		Version: s.options.Version, Profile: profile, Shard: s.options.Shard,
		Tick: played.Tick, Elapsed: played.Stopped, Partial: played.Stopped != driver.Never,
		Run: result.RunInfo{
			Driver: strings.Join(t.drivers(), "+"), Transport: string(p.Transport), Seed: p.Seed, Bots: p.Bots(), Started: meter.began,
			AbortedBy: s.abortedBy, Evidence: s.findings.Evidence, NoDigest: t.lineup.NoDigest,
			LateFramesAllowed: p.LateFramesAllowed, LongestStall: result.Seconds(played.LongestStall),
		},
		Blame:    s.blame(),
		Events:   t.events(),
		Links:    s.findings.Links,
		Flows:    played.Flows,
		Ticks:    s.fleet.Ticks.Report(),
		Warnings: slices.Concat(p.Warnings, t.Warnings(), s.warnings),
		Notes:    slices.Concat(t.Notes(), played.Hints, s.findings.Notes),
		Cost:     meter.CostWith(s.programs),
	}
	outcome.Run.Faults = s.faults(played)
	s.reportKickoffs(&outcome.Run)
	s.watchers.report(&outcome, s.layout.Rules())
	outcome.Cost.BotTicks = played.BotTicks
	if t.lineup.Bubble {
		outcome.Run.LongestStall, played.CanCarry = 0, 0 // They were measured by the bubble's clock.
		outcome.Notes = append(outcome.Notes, "this run has no digest: "+t.lineup.NoDigest)
	}
	if len(t.drivers()) > 1 {
		outcome.Warnings = append(outcome.Warnings, "the whole run's figures per bot are spread over all bots, even those whose driver does not measure them: read them by group")
	}
	if epoch := s.clock.Epoch(); epoch != nil {
		outcome.Run.Started = epoch.Wall
	}
	// A machine that had time for all of its bots was kept from them by something else.
	if played.CanCarry > 0 && played.CanCarry < float64(t.roster.BotsIn(s.matches)) {
		outcome.Run.CanCarry = roughly(played.CanCarry)
	}
	t.secrets.Redact(&outcome)
	return s.layout.Result(outcome, slices.Concat([]*record.Collector{s.shared.close()}, s.watchers.collectors, played.Collectors)...), nil
}

// drivers names those whose bots play.
func (t *Test) drivers() (names []string) {
	for _, g := range t.profile.Groups {
		if name := cmp.Or(g.Driver, t.profile.Driver); g.Bots > 0 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// roughly rounds down to two significant digits, and to at least 1.
func roughly(x float64) int {
	unit := math.Pow(10, max(math.Floor(math.Log10(x))-1, 0))
	return max(int(math.Floor(x/unit)*unit), 1)
}

func (s *session) warnOf(played engine.Outcome) {
	if played.CloseErr != nil {
		s.warnf("could not close all sockets: %v", played.CloseErr)
	}
	if err := s.targets.Silence(); err != nil {
		s.warnf("%v", err)
	}
}

// faults lists what makes the run invalid, beside the lateness that its samples show.
func (s *session) faults(played engine.Outcome) (faults []string) {
	for _, err := range []error{s.plugins.Err(), played.Err} {
		if err != nil {
			faults = append(faults, err.Error())
		}
	}
	if played.Unbalanced {
		faults = append(faults, "loadbot lost count of its packets, which is a bug in loadbot")
	}
	return faults
}

func (s *session) blame() (spans []result.Blame) {
	for span, bots := range s.played.Blame.All {
		spans = append(spans, result.NewBlame(span, bots))
	}
	if s.plugins.Err() != nil {
		failed := blame.Interval{From: min(s.played.Stopped, s.test.profile.Duration), Until: s.test.profile.Duration}
		spans = append(spans, result.NewBlame(blame.Span{Party: blame.Plugin, Interval: failed, Text: "a plugin failed"}, s.test.roster.BotsIn(s.matches)))
	}
	return spans
}

func (t *Test) events() (events []result.Span) {
	for _, network := range t.networks() {
		for _, span := range network.Spans(t.profile.Duration) {
			events = append(events, result.Span{Name: span.Label, From: span.From, Until: span.Until})
		}
	}
	return events
}
