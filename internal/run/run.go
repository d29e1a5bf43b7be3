// Package run wires a profile together and drives its cores on a clock.
//
// Prepare checks a profile and returns a Test, each Run of which is a session.
// A session deals squads, the bots of one match each, to its workers. In a
// squad, a seat follows one bot from life to life and carries its packets
// through its links. The clocks share all of that and differ only in the loop:
// a simulator jumps from event to event and runs the matches too, while on the
// real clock a player wakes each millisecond and a host runs the matches.
package run

import (
	"errors"
	"fmt"
	"slices"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/netem"
	"github.com/loadbot-project/loadbot/profiles"
)

// A Test is a profile that has been checked against its driver, its
// behaviours and the metrics that it can measure.
type Test struct {
	profile *profiles.Profile
	roster  roster
	game    driver.Game
	// server is nil unless the run hosts the game's matches.
	server driver.Server
	// launcher is nil unless the game is one.
	launcher   driver.Launcher
	behaviours pluginhost.Config
	spec       result.Spec
	vocabulary *result.Layout
	rules      []result.Rule
}

// Prepare checks all that can be checked without starting or sending
// anything. Its errors are the user's to mend, and come all at once.
func Prepare(p *profiles.Profile, drivers []driver.Driver) (*Test, error) {
	game, err := PrepareGame(p, drivers)
	if err != nil {
		return nil, err
	}
	return prepare(*p, game)
}

// PrepareGame finds the profile's driver and has it check its settings.
func PrepareGame(p *profiles.Profile, drivers []driver.Driver) (driver.Game, error) {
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
	t := &Test{profile: &p, roster: newRoster(&p), game: game}
	if err := t.findServer(); err != nil {
		return nil, at(p.DriverPos, err)
	}
	t.behaviours = behavioursOf(&p, game)
	t.spec = t.newSpec()
	var err error
	if t.vocabulary, err = result.NewLayout(t.spec); err != nil {
		return nil, at(p.DriverPos, err)
	}

	errs := []error{pluginhost.Check(t.behaviours)}
	for _, threshold := range p.Thresholds {
		rule, err := t.vocabulary.ParseRule(threshold.Rule)
		t.rules, errs = append(t.rules, rule), append(errs, at(threshold.Pos, err))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return t, nil
}

// findServer settles whom the bots will play against.
func (t *Test) findServer() error {
	p := t.profile
	name := units.Printable(p.Driver)
	if t.launcher, _ = t.game.(driver.Launcher); t.launcher != nil {
		switch {
		case p.Clock == profiles.Virtual:
			return fmt.Errorf("driver %s runs other programs, so it needs the real clock: use --clock real", name)
		case p.Transport != profiles.UDP && !p.AutoTransport:
			return fmt.Errorf("driver %s runs other programs, which cannot use the transport %s: use --transport udp", name, p.Transport)
		}
		p.Transport = profiles.UDP
	} else if len(p.Targets) == 0 {
		if t.server, _ = t.game.(driver.Server); t.server == nil {
			return fmt.Errorf("driver %s brings no server of its own: name one with --target HOST:PORT", name)
		}
	}
	return nil
}

func (t *Test) newSpec() result.Spec {
	p := t.profile
	spec := result.Spec{
		Metrics: t.game.Metrics(), Virtual: p.Clock == profiles.Virtual, Targets: p.Targets,
		Warmup: p.Warmup, Duration: p.Duration, Tick: p.Server.Tick,
	}
	spec.Metrics.Standard = slices.Concat(spec.Metrics.Standard, testerMetrics)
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
	metric.PacketsUp, metric.PacketsDown, metric.BytesUp, metric.BytesDown, metric.PacketsDropped,
}

// Profile returns the profile as it will run.
func (t *Test) Profile() *profiles.Profile { return t.profile }

// Game returns the driver's game.
func (t *Test) Game() driver.Game { return t.game }

// Layout knows what the run measures, and reads figures and rules by that.
func (t *Test) Layout() *result.Layout { return t.vocabulary }

// Rules returns the profile's thresholds.
func (t *Test) Rules() []result.Rule { return t.rules }

// Metrics lists what the driver and the tester will record.
func (t *Test) Metrics() metric.Set {
	set := metric.Set{Custom: t.spec.Metrics.Custom, OwnCauses: t.spec.Metrics.OwnCauses}
	for _, m := range t.vocabulary.Definitions() {
		if m.ID < metric.Custom(0) && m.ID != metric.CorrectionRate {
			set.Standard = append(set.Standard, m.ID)
		}
	}
	return set
}

// Notes tells how the networks in use were understood.
func (t *Test) Notes() []string { return t.remarks((*netem.Network).Notes) }

// Warnings tells what the networks in use may hide or distort.
func (t *Test) Warnings() []string {
	return t.remarks(func(n *netem.Network) []string { return n.Warnings(t.profile.Duration) })
}

func (t *Test) remarks(about func(*netem.Network) []string) (all []string) {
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
func (t *Test) networks() (all []*netem.Network) {
	for _, g := range t.profile.Groups {
		if g.Bots > 0 && !slices.Contains(all, g.Network) {
			all = append(all, g.Network)
		}
	}
	return all
}

// at puts the place in front of an error, if there are both.
func at(pos profiles.Pos, err error) error {
	if err == nil || pos.Source == "" {
		return err
	}
	return fmt.Errorf("%s: %w", pos, err)
}
