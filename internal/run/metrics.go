package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// testerMetrics are measured for every driver.
var testerMetrics = []metric.ID{
	metric.BotsStarted, metric.BotsJoined, metric.BotsFailed, metric.BotsDropped, metric.JoinTime,
	metric.BotLateness, metric.BotFrames, metric.FramesLate, metric.Plans, metric.PlansLate,
}

func (t *Test) newSpec() record.Spec {
	p, lineup := t.profile, t.lineup
	spec := record.Spec{
		Metrics: lineup.Metrics, Virtual: lineup.Virtual, Targets: lineup.ServerNames, FindsTargets: lineup.FindsServers,
		Warmup: p.Warmup, Duration: p.Duration, Tick: p.Server.Tick, Thresholds: thresholdsOf(p),
	}
	spec.Metrics.Standard = slices.Concat(spec.Metrics.Standard, testerMetrics)
	measureJoining(&spec, p)
	if t.hasPlugins() {
		spec.Metrics.Standard = append(spec.Metrics.Standard, metric.PluginCall)
	}
	for _, g := range p.Groups {
		spec.Groups = append(spec.Groups, g.Name)
	}
	for _, phase := range p.Phases {
		spec.Phases = append(spec.Phases, result.Span{Name: phase.Name, From: phase.From, Until: phase.Until})
	}
	return spec
}

func thresholdsOf(p *profiles.Profile) (all []record.Threshold) {
	for _, threshold := range p.Thresholds {
		all = append(all, record.Threshold{Rule: threshold.Rule, Place: threshold.Pos.String()})
	}
	return all
}

// readRules checks the thresholds by what the run will measure, and for which groups.
func (t *Test) readRules() (err error) {
	if t.vocabulary, err = record.NewLayout(t.unscrapedSpec()); err != nil {
		return err
	}
	for i, r := range t.Rules() {
		if fault := t.lineup.CheckFigure(r.Figure); fault != nil {
			err = errors.Join(err, at(t.profile.Thresholds[i].Pos, fmt.Errorf("rule %s: %w", units.Quote(r.Text), fault)))
		}
	}
	return err
}

// Layout knows what the run measures, and reads figures and rules by that.
func (t *Test) Layout() *record.Layout { return t.vocabulary }

// Rules returns the profile's thresholds.
func (t *Test) Rules() []rule.Rule { return t.vocabulary.Rules() }

// layOut makes the layout, now that the kinds of all metrics are known.
func (s *session) layOut(context.Context) (_ func(), err error) {
	spec := s.test.spec
	spec.AbortOnFail, spec.Followed, spec.Kickoffs = s.options.AbortOnFail, len(s.options.Interim) > 0, s.kickoffs
	if scraper := s.watchers.scraper; scraper != nil {
		spec.Metrics.Custom = slices.Concat(spec.Metrics.Custom, scraper.Definitions)
	}
	if s.layout, err = record.NewLayout(spec); err != nil {
		return nil, err
	}
	s.sum.start(s.layout)
	// What was scraped is not served again.
	served := s.test.spec.Metrics
	served.Standard = nil
	for m := range s.layout.Definitions() {
		if m.ID < metric.Custom(0) && m.ID != metric.CorrectionRate {
			served.Standard = append(served.Standard, m.ID)
		}
	}
	s.options.Live.Declare(served)
	s.shared.open(s.layout.NewCollector(), maskedTee(s.options.Live, causeMask(s.layout, s.test.secrets)))
	return nil, nil
}
