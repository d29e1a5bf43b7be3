package run

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/engine"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/run/setup"
)

// steerable reports whether the run's groups may change.
func (s *session) steerable() bool {
	return s.options.Control != nil && s.test.CheckSteering(s.options.Shard) == nil
}

// usedServers numbers those that the run's bots play on, or may come to.
func (s *session) usedServers() []int {
	t := s.test
	used := t.roster.ServersOf(s.matches, t.lineup.Servers)
	for s.steerable() && len(used) < t.lineup.Servers { // They are dealt bots in order.
		used = append(used, len(used))
	}
	return used
}

// setup has a row for each bot that the run has had so far.
func (s *session) setup() *setup.Plan {
	if c := s.options.Control; c != nil {
		return c.setup.Load()
	}
	return s.test.setup
}

func (s *session) runSetup(ctx context.Context, bot int, source netip.Addr, began func(engine.StepTime)) engine.Session {
	return setup.Runner{Plan: s.setup(), Now: s.clock.Now, Find: s.targets.Find}.Run(ctx, bot, source, began)
}

// bots counts those that this process has played.
func (s *session) bots() int {
	if !s.steerable() {
		return s.test.roster.BotsIn(s.matches)
	}
	c := s.options.Control
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.places()
}

// reportSteering adds what was done to the run. A network's events count from when a group moved to it, until it moved on.
func (s *session) reportSteering(o *record.Outcome) {
	c, p := s.options.Control, s.test.profile
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	o.Steering = slices.Clone(c.changes)
	if len(c.changes) == 0 {
		return
	}
	var stays []networkSwitch
	for i, g := range p.Groups {
		if c.groups[i].places > 0 {
			stays = append(stays, networkSwitch{group: i, network: g.Network})
		}
	}
	o.Events = nil
	left := map[int]networkSwitch{}
	for _, stay := range slices.Backward(append(stays, c.switches...)) {
		until := p.Duration
		if next, ok := left[stay.group]; ok {
			until = next.at
		}
		left[stay.group] = stay
		for _, span := range stay.network.Spans(until - stay.at) {
			o.Events = append(o.Events, result.Span{Name: span.Label, From: stay.at + span.From, Until: stay.at + span.Until})
		}
	}
	for _, stay := range c.switches {
		for _, warning := range stay.network.Warnings(p.Duration - stay.at) {
			warning = fmt.Sprintf("a network that %s was moved to: %s", units.Quote(p.Groups[stay.group].Name), warning)
			if !slices.Contains(o.Warnings, warning) {
				o.Warnings = append(o.Warnings, warning)
			}
		}
	}
}
