// Package run checks a profile, wires its parts to the engine, and makes the result.
//
// Prepare returns a Test, each Run of which is a session: it starts a list of
// services, has the engine play, stops them, and concludes.
package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/secret"
	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/engine"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/run/setup"
	"github.com/loadbot-project/loadbot/internal/run/watch"
)

// A Test is a profile that has been checked against its drivers, its
// behaviours and the metrics that it can measure.
type Test struct {
	profile    *profiles.Profile
	games      []participant.Member
	lineup     *participant.Lineup
	roster     engine.Roster
	behaviours pluginhost.Config
	setup      *setup.Plan
	secrets    *secret.Set
	spec       record.Spec
	// scraped are not in the spec, since only a scrape tells their kinds.
	scraped    []watch.Metric
	vocabulary *record.Layout
}

// Prepare checks all that can be checked without starting or sending
// anything. Its errors are the user's to mend, and come all at once.
func Prepare(p *profiles.Profile, drivers []driver.Driver) (*Test, error) {
	if err := p.CheckSecrets(); err != nil {
		return nil, err
	}
	games, err := prepareGames(p, drivers)
	if err != nil {
		return nil, p.Secrets().RedactError(err)
	}
	return prepare(p, games)
}

func prepare(p *profiles.Profile, games []participant.Member) (_ *Test, err error) {
	t := &Test{profile: p, games: games, secrets: p.Secrets()}
	defer func() {
		if err != nil {
			err = p.Secrets().RedactError(err) // without the cells, which none of these errors quotes
		}
	}()
	if t.setup, err = setup.New(p, t.secrets); err != nil {
		return nil, err
	}
	if t.lineup, err = participant.NewLineup(t.shape(), games); err != nil {
		return nil, err
	}
	if t.profile, err = fitProfile(p, t.lineup); err != nil {
		return nil, err
	}
	t.roster, t.behaviours = newRoster(t.profile, t.lineup), behavioursOf(t.profile, t.lineup)
	t.spec = t.newSpec()
	if err := record.CheckCustom(t.spec.Metrics.Custom); err != nil {
		return nil, at(p.DriverPos, err)
	}
	if err := t.prepareWatch(); err != nil {
		return nil, err
	}
	if err := errors.Join(t.checkBehaviours(), t.readRules()); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Test) shape() participant.Shape {
	p := t.profile
	return participant.Shape{
		Virtual: p.Clock == profiles.Virtual, Transport: participant.Transport(p.Transport), AutoTransport: p.AutoTransport,
		Warmup: p.Warmup, Duration: p.Duration, Server: p.Server, Groups: p.NumberedGroups(), Bots: p.Bots(),
		Targets: p.Targets, Matchmade: t.setup.Matchmade(), Columns: t.setup.Columns(), Saved: t.setup.Saved(),
	}
}

// fitProfile returns the profile with the defaults that its games decide.
func fitProfile(p *profiles.Profile, lineup *participant.Lineup) (*profiles.Profile, error) {
	p, err := p.WithoutLinks(func(group string) bool { return lineup.GameOf(group).Unlinked })
	if err != nil {
		return nil, err
	}
	p = p.WithDefaultTimeouts(func(group string) time.Duration { return lineup.GameOf(group).Timeout })
	p.Transport = profiles.Transport(lineup.Transport)
	return p, nil
}

func newRoster(p *profiles.Profile, lineup *participant.Lineup) engine.Roster {
	r := engine.Roster{
		Seed: p.Seed, Duration: p.Duration, Tick: p.Server.Tick,
		MatchSize: cmp.Or(lineup.MatchSize, p.Server.MatchSize), BotsPerServer: cmp.Or(lineup.BotsPerServer, p.BotsPerTarget),
	}
	for i, g := range p.Groups {
		first := lineup.Groups[i].First
		r.Groups = append(r.Groups, engine.Group{
			Name: g.Name, First: first, End: first + g.Bots, Network: g.Network.Model,
			JoinAfter: g.Join.After, JoinOver: g.Join.Over, JoinTimeout: g.Join.Timeout,
			Stay: g.Stay, Rejoin: g.Rejoin, Client: g.Client,
			Retries: g.Join.Retries, RetryAfter: g.Join.RetryAfter, RejoinAfter: g.RejoinAfter,
		})
	}
	return r
}

// Profile returns the profile as it will run.
func (t *Test) Profile() *profiles.Profile { return t.profile }

// Lineup returns who plays and what serves.
func (t *Test) Lineup() *participant.Lineup { return t.lineup }

// PlaysElsewhere reports whether the profile names the bots' servers, or its setup does.
func (t *Test) PlaysElsewhere() bool { return len(t.profile.Targets) > 0 || t.setup.Matchmade() }

// BotsIn counts the bots that a shard runs.
func (t *Test) BotsIn(shard result.Shard) int {
	return t.roster.BotsIn(t.roster.Share(shard.Index, shard.Count))
}

// Notes tells how the networks in use were understood.
func (t *Test) Notes() []string { return t.remarks((*networks.Network).Notes) }

// Warnings tells what the game and the networks in use may hide or distort.
func (t *Test) Warnings() []string {
	ofNetworks := t.remarks(func(n *networks.Network) []string { return n.Warnings(t.profile.Duration) })
	return slices.Concat(t.lineup.Warnings(), t.profile.UnusedSettings(t.lineup), ofNetworks)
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
