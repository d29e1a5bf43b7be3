package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/engine"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// conclude makes the result, once everything has stopped.
func (s *session) conclude() (r *result.Result) {
	s.warnOf(s.played)
	if err := s.watchers.profileErr; err != nil {
		s.warnf("watch.pprof: a profile is missing: %v", err)
	}
	if changes := s.options.Control.Changes(); len(changes) > 0 {
		s.warnf("the run was steered, so its figures are not those of its profile: the first of %s was at %s (%s)",
			units.Plural(len(changes), "change"), changes[0].At, changes[0])
	}
	outcome := s.outcome(s.played, s.findings)
	outcome.ServerProfile = s.watchers.profile
	outcome.Run.StopRequested = outcome.Partial && errors.Is(context.Cause(s.ctx), errStopRequested)
	s.test.secrets.Redact(outcome.ServerProfile)
	stopped := slices.Concat([]*record.Collector{s.shared.close()}, s.watchers.collectors, s.played.Collectors)
	s.sum.use(func(sum *record.Sum) { r = sum.Result(outcome, stopped...) })
	r.Estimate = s.played.Estimate
	r.Estimate.Conclude()
	s.addRecordings(r)
	return r
}

// concludeUnstarted makes the result of a run that was told to stop before its bots had started.
func (s *session) concludeUnstarted() *result.Result {
	outcome := s.outcome(engine.Outcome{}, participant.Findings{Notes: s.findings.Notes})
	outcome.Run.StopRequested, outcome.Run.Unplayed = true, "no bot had started yet"
	return s.test.vocabulary.NewSum().Result(outcome)
}

// fixedOutcome is what is known before the run.
func (s *session) fixedOutcome() (record.Outcome, error) {
	t, p := s.test, s.test.profile
	profile, err := json.Marshal(p)
	if err != nil {
		return record.Outcome{}, fmt.Errorf("write the profile into the result: %w", err)
	}
	return record.Outcome{
		Version: s.options.Version, Profile: profile, Labels: p.MaskedLabels(), Shard: s.options.Shard,
		Run: result.RunInfo{
			Driver: strings.Join(t.drivers(), "+"), Transport: string(p.Transport), Seed: p.Seed, Bots: p.Bots(), Started: s.meter.began,
			NoDigest: t.lineup.NoDigest, LateFramesAllowed: p.LateFramesAllowed,
		},
		Events: t.events(), Warnings: slices.Concat(p.Warnings, t.Warnings()), Notes: t.Notes(),
	}, nil
}

// outcome is all that a result holds beside its samples, in mid-run or at the end.
func (s *session) outcome(played engine.Outcome, found participant.Findings) record.Outcome {
	t, outcome := s.test, s.fixed
	outcome.Tick, outcome.Elapsed, outcome.Partial = played.Tick, played.Stopped, played.Stopped != driver.Never
	outcome.Run.AbortedBy, outcome.Run.Evidence, outcome.Run.LongestStall = s.abortedBy, found.Evidence, result.Seconds(played.LongestStall)
	outcome.Run.Faults, outcome.Blame, outcome.Missing = s.faults(played), s.blame(played), played.Missing
	outcome.Links, outcome.Flows, outcome.Ticks = found.Links, played.Flows, s.fleet.Ticks.Report()
	outcome.Run.ServerCrashed = found.ServerCrashed
	outcome.Warnings = slices.Concat(outcome.Warnings, s.warnings)
	outcome.Notes = slices.Concat(outcome.Notes, played.Hints, found.Notes)
	outcome.Cost = s.meter.CostWith(*s.programs.Load())
	outcome.Cost.BotTicks = played.BotTicks
	s.reportSteering(&outcome)
	s.reportKickoffs(&outcome.Run)
	s.watchers.report(&outcome, cmp.Or(s.layout, t.vocabulary).Rules())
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
	if played.CanCarry > 0 && played.CanCarry < float64(s.bots()) {
		outcome.Run.CanCarry = roughly(played.CanCarry)
	}
	t.secrets.Redact(&outcome)
	return outcome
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

func (s *session) pluginErr() error {
	if s.plugins == nil { // They have yet to start.
		return nil
	}
	return s.plugins.Err()
}

// faults lists what makes the run invalid, beside the lateness that its samples show.
func (s *session) faults(played engine.Outcome) (faults []string) {
	for _, err := range []error{s.pluginErr(), played.Err} {
		if err != nil {
			faults = append(faults, err.Error())
		}
	}
	if played.Unbalanced {
		faults = append(faults, "loadbot lost count of its packets, which is a bug in loadbot")
	}
	return faults
}

func (s *session) blame(played engine.Outcome) (spans []result.Blame) {
	for span, bots := range played.Blame.All {
		spans = append(spans, result.NewBlame(span, bots))
	}
	if s.pluginErr() != nil {
		failed := blame.Interval{From: min(played.Stopped, s.test.profile.Duration), Until: s.test.profile.Duration}
		spans = append(spans, result.NewBlame(blame.Span{Party: blame.Plugin, Interval: failed, Text: "a plugin failed"}, s.bots()))
	}
	return spans
}

func (t *Test) events() (events []result.Span) {
	for _, network := range t.networks() {
		events = append(events, linkEvents(network, t.profile.Duration)...)
	}
	return events
}

func linkEvents(network *networks.Network, duration time.Duration) (events []result.Span) {
	for _, span := range network.Spans(duration) {
		events = append(events, result.Span{Name: span.Label, From: span.From, Until: span.Until})
	}
	return events
}
