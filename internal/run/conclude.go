package run

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/result"
)

// machineDropsTolerated is the share of datagrams that the machine may drop without a warning.
const machineDropsTolerated = 0.001

// conclude makes the result, once everything has stopped.
func (s *session) conclude(stopped time.Duration, meter Meter) (*result.Result, error) {
	p := s.profile
	profile, err := json.Marshal(p)
	if err != nil {
		return nil, fmt.Errorf("write the profile into the result: %w", err)
	}
	s.accountForMachine(min(stopped, p.Duration))
	outcome := result.Outcome{
		Version: s.options.Version, Profile: profile, Rules: s.rules,
		Elapsed: stopped, Partial: stopped != driver.Never,
		Run: result.RunInfo{
			Driver: p.Driver, Transport: string(p.Transport), Seed: p.Seed, Bots: p.Bots(), Started: meter.began,
			LateFramesAllowed: p.LateFramesAllowed, Faults: s.faults(),
		},
		Events:   s.events(),
		Ticks:    s.ticks.Report(),
		Warnings: slices.Concat(p.Warnings, s.Warnings(), s.warnings, s.silentTargets()),
		Notes:    slices.Concat(s.Notes(), slices.Sorted(maps.Values(s.hints)), s.notes),
		Cost:     meter.Cost(),
	}
	if epoch := s.clock.epoch.Load(); epoch != nil {
		outcome.Run.Started = *epoch
	}
	if shard := s.options.Shard; shard.Count > 0 {
		outcome.Shard = &result.Shard{Index: shard.Index, Count: shard.Count}
	}
	collectors, bots := []*result.Collector{s.shared.finish()}, 0
	for _, w := range s.workers {
		collectors = append(collectors, w.collector)
		outcome.Cost.BotTicks += w.botTicks
		outcome.Run.LongestStall = max(outcome.Run.LongestStall, result.Seconds(w.longestStall))
		for _, q := range w.squads {
			bots += len(q.seats)
		}
	}
	// A machine that had time for all of its bots was kept from them by something else.
	if s.canCarry > 0 && s.canCarry < float64(bots) {
		outcome.Run.CanCarry = roughly(s.canCarry)
	}
	return s.layout.Result(outcome, collectors...), nil
}

// roughly rounds down to two significant digits, and to at least 1.
func roughly(x float64) int {
	unit := math.Pow(10, max(math.Floor(math.Log10(x))-1, 0))
	return max(int(math.Floor(x/unit)*unit), 1)
}

// accountForMachine counts the datagrams that vanished between the bots and
// the embedded server, and warns when the machine dropped many.
func (s *session) accountForMachine(end time.Duration) {
	var sum transport.Totals
	for _, station := range s.stations {
		t := station.Totals()
		sum = transport.Totals{Sent: sum.Sent + t.Sent, Received: sum.Received + t.Received, Lost: sum.Lost + t.Lost}
	}
	if vanished := sum.Sent - sum.Received - sum.Lost; s.server != nil && vanished > 0 {
		s.shared.CountCause(metric.PacketsDropped, end-1, metric.CauseMachine, int(vanished))
		sum.Lost += vanished
	}
	for _, w := range s.workers {
		sum.Lost += w.ledger.machineDrops
	}
	if float64(sum.Lost) > machineDropsTolerated*float64(sum.Sent) {
		s.warnf("this machine dropped %s datagrams, which the bots could not tell from the network's loss",
			result.Number(float64(sum.Lost)))
	}
}

// faults lists what makes the run invalid, beside the lateness that its samples show.
func (s *session) faults() (faults []string) {
	if err := s.plugins.Err(); err != nil {
		faults = append(faults, err.Error())
	}
	if s.err != nil {
		faults = append(faults, s.err.Error())
	}
	for _, rule := range s.rules {
		if slices.Contains(s.unmeasured, rule.Figure.Metric) {
			faults = append(faults, fmt.Sprintf("%s proves nothing: no program reported %s", rule.Text, rule.Figure.Metric))
		}
	}
	if slices.ContainsFunc(s.workers, func(w *worker) bool { return !w.balances() }) {
		faults = append(faults, "loadbot lost count of its packets, which is a bug in loadbot")
	}
	return faults
}

func (s *session) events() (events []result.Span) {
	for _, network := range s.networks() {
		for _, span := range network.Spans(s.profile.Duration) {
			events = append(events, result.Span{Name: span.Label, From: span.From, Until: span.Until})
		}
	}
	return events
}
