// Package run checks a profile, wires its parts to the engine, and makes the result.
//
// Prepare returns a Test, each Run of which is a session: it starts a list of
// services, has the engine play, stops them, and concludes.
package run

import (
	"errors"
	"fmt"
	"slices"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/engine"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/run/setup"
	"github.com/loadbot-project/loadbot/internal/run/watch"
)

// A Test is a profile that has been checked against its driver, its
// behaviours and the metrics that it can measure.
type Test struct {
	profile *profiles.Profile
	roster  engine.Roster
	// driverGame is the game as its driver made it.
	driverGame driver.Game
	game       participant.Game
	needs      participant.Needs
	behaviours pluginhost.Config
	setup      *setup.Plan
	spec       record.Spec
	vocabulary *record.Layout
	// scraped are not in the spec, since only a scrape tells their kinds.
	scraped []watch.Metric
}

// Prepare checks all that can be checked without starting or sending
// anything. Its errors are the user's to mend, and come all at once.
func Prepare(p *profiles.Profile, drivers []driver.Driver) (*Test, error) {
	game, err := prepareGame(p, drivers)
	if err != nil {
		return nil, err
	}
	if d, ok := game.(driver.TimeoutDefaulter); ok {
		p = p.WithDefaultTimeout(d.DefaultTimeout())
	}
	return prepare(*p, game)
}

// prepareGame finds the profile's driver and has it check its settings.
func prepareGame(p *profiles.Profile, drivers []driver.Driver) (driver.Game, error) {
	var names []string
	for _, d := range drivers {
		if d.Name() == p.Driver {
			return d.Prepare(p.Settings())
		}
		names = append(names, d.Name())
	}
	return nil, at(p.DriverPos, fmt.Errorf("unknown driver %s: %s", units.Quote(p.Driver), units.Suggest(p.Driver, names)))
}

func prepare(p profiles.Profile, game driver.Game) (*Test, error) {
	t := &Test{profile: &p, driverGame: game, game: participant.Of(game)}
	var err error
	if t.setup, err = setup.New(&p); err != nil {
		return nil, err
	}
	if err := t.resolveNeeds(); err != nil {
		return nil, at(p.DriverPos, fmt.Errorf("driver %s %w", units.Printable(p.Driver), err))
	}
	if t.needs.Unlinked {
		if err := t.unlink(); err != nil {
			return nil, err
		}
	}
	t.roster = newRoster(&p, t.needs)
	t.behaviours = behavioursOf(&p, game)
	t.spec = t.newSpec()
	if err := record.CheckCustom(t.spec.Metrics.Custom); err != nil {
		return nil, at(p.DriverPos, err)
	}
	if err := t.prepareWatch(); err != nil {
		return nil, err
	}

	errs := []error{pluginhost.Check(t.behaviours)}
	if t.needs.Goroutines && t.spec.Virtual && t.hasPlugins() {
		errs = append(errs, errors.New("a behaviour in a process of its own cannot follow a test's virtual clock: set RealClock, or use a built-in one"))
	}
	t.vocabulary, err = record.NewLayout(t.unscrapedSpec())
	if err := errors.Join(append(errs, err)...); err != nil {
		return nil, err
	}
	return t, nil
}

func thresholdsOf(p *profiles.Profile) (all []record.Threshold) {
	for _, threshold := range p.Thresholds {
		all = append(all, record.Threshold{Rule: threshold.Rule, Place: threshold.Pos.String()})
	}
	return all
}

func (t *Test) newSpec() record.Spec {
	p := t.profile
	spec := record.Spec{
		Metrics: t.game.Metrics(), Virtual: p.Clock == profiles.Virtual, Targets: t.serverNames(),
		Warmup: p.Warmup, Duration: p.Duration, Tick: p.Server.Tick, Thresholds: thresholdsOf(p),
	}
	spec.Metrics.Standard = slices.Concat(spec.Metrics.Standard, testerMetrics)
	if !t.needs.Unlinked {
		spec.Metrics.Standard = slices.Concat(spec.Metrics.Standard, linkMetrics, metric.Wire)
	}
	if t.needs.InProcess {
		spec.Metrics.Standard = append(spec.Metrics.Standard, probe.Metrics...)
	}
	if t.needs.Streams {
		spec.Metrics.Standard = append(spec.Metrics.Standard, metric.Retransmissions, metric.StreamDelay)
	}
	spec.FindsTargets = t.setup.Matchmade() || t.needs.Servers == participant.Elsewhere && len(p.Targets) == 0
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

// testerMetrics are measured for every driver.
var testerMetrics = []metric.ID{
	metric.BotsStarted, metric.BotsJoined, metric.BotsFailed, metric.BotsDropped, metric.JoinTime,
	metric.BotLateness, metric.BotFrames, metric.FramesLate, metric.Plans, metric.PlansLate,
}

// linkMetrics are measured wherever bots have links.
var linkMetrics = []metric.ID{
	metric.PacketsUp, metric.PacketsDown, metric.BytesUp, metric.BytesDown, metric.PacketsDropped, metric.TicksMissing,
}

// Profile returns the profile as it will run.
func (t *Test) Profile() *profiles.Profile { return t.profile }

// Game returns the driver's game.
func (t *Test) Game() driver.Game { return t.driverGame }

// Needs tells what the game takes of this run.
func (t *Test) Needs() participant.Needs { return t.needs }

// BotsIn counts the bots that a shard runs.
func (t *Test) BotsIn(shard result.Shard) int {
	return t.roster.BotsIn(t.roster.Share(shard.Index, shard.Count))
}

// Layout knows what the run measures, and reads figures and rules by that.
func (t *Test) Layout() *record.Layout { return t.vocabulary }

// Rules returns the profile's thresholds.
func (t *Test) Rules() []rule.Rule { return t.vocabulary.Rules() }

// Notes tells how the networks in use were understood.
func (t *Test) Notes() []string { return t.remarks((*networks.Network).Notes) }

// Warnings tells what the game and the networks in use may hide or distort.
func (t *Test) Warnings() []string {
	var unused []string
	if game, ok := t.driverGame.(driver.Selective); ok {
		unused = t.profile.UnusedSettings(game)
	}
	return slices.Concat(t.game.Warnings(), unused, t.remarks(func(n *networks.Network) []string { return n.Warnings(t.profile.Duration) }))
}

func (t *Test) remarks(about func(*networks.Network) []string) (all []string) {
	for _, network := range t.networks() {
		for _, remark := range about(network) {
			if !slices.Contains(all, remark) {
				all = append(all, remark)
			}
		}
	}
	return all
}

// networks lists those that some bot plays on.
func (t *Test) networks() (all []*networks.Network) {
	for _, g := range t.profile.Groups {
		if g.Bots > 0 && !slices.Contains(all, g.Network) {
			all = append(all, g.Network)
		}
	}
	return all
}

// at puts the place in front of an error, if there are both.
func at(pos config.Pos, err error) error {
	if err == nil || pos.Source == "" {
		return err
	}
	return fmt.Errorf("%s: %w", pos, err)
}
