package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/base/secret"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/host"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/host/serve"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/run/setup"
)

// A Standalone is a game's server, to be served without bots.
type Standalone struct {
	profile *profiles.Profile
	game    participant.Member
	spec    record.Spec
}

// PrepareStandalone checks that the profile's driver brings a server that can
// run alone, and that the profile's thresholds are about that server's figures.
func PrepareStandalone(p *profiles.Profile, drivers []driver.Driver) (*Standalone, error) {
	if err := p.CheckSecrets(); err != nil {
		return nil, err
	}
	games, err := prepareOwnGames(p, drivers)
	if err != nil {
		return nil, p.Secrets().RedactError(err)
	}
	if len(p.Labels) > 0 {
		_, _ = setup.New(p, new(secret.Set)) // The data is read only to hide its cells in the labels, and may be on the bots' machine alone.
	}
	s, err := standaloneOf(p, games[0])
	if err != nil {
		return nil, err
	}
	_, err = record.NewLayout(s.spec)
	return s, err
}

// CanServe reports whether the test's server can run alone.
func (t *Test) CanServe() bool {
	_, err := standaloneOf(t.profile, t.games[0])
	return err == nil
}

func standaloneOf(p *profiles.Profile, game participant.Member) (*Standalone, error) {
	s := &Standalone{profile: p, game: game, spec: record.Spec{Tick: p.Server.Tick, Thresholds: thresholdsOf(p)}}
	switch {
	case game.Gated != nil:
		s.spec.Metrics = serve.Metrics(game.Gated)
	case game.ServesAlone:
		s.spec.Metrics = game.Metrics()
		s.spec.Metrics.Standard = slices.Concat(s.spec.Metrics.Standard, probe.Metrics)
	default:
		return nil, fmt.Errorf("driver %s brings no server that can run alone: start the game's own, and test it with \"loadbot run --target HOST:PORT\"",
			units.Printable(p.Driver))
	}
	return s, nil
}

// ServeOptions says where to serve, and whom to tell.
type ServeOptions struct {
	Options
	Address string
	// Listening gets the address once the socket is open.
	Listening func(address string)
	// Load, unless nil, is told now and then of a change in the number of players.
	Load func(serve.Load)
}

// A serving is one call of Serve.
type serving struct {
	*Standalone
	ServeOptions
	now     func() time.Duration
	layout  *record.Layout
	ticks   *probe.Ticks
	outcome record.Outcome
}

// Serve runs the server until ctx ends or it fails. Without a result, it could not start.
func (s *Standalone) Serve(ctx context.Context, options ServeOptions) (*result.Result, error) {
	layout, layoutErr := record.NewLayout(s.spec)
	profile, err := json.Marshal(s.profile)
	if err := errors.Join(layoutErr, err); err != nil {
		return nil, err
	}
	meter, epoch := StartMeter(), clock.Start()
	options.Live = host.OrNoMonitor(options.Live)
	options.Live.Declare(s.spec.Metrics)
	v := &serving{
		Standalone: s, ServeOptions: options, now: epoch.Elapsed, layout: layout,
		outcome: record.Outcome{
			Version: options.Version, Profile: profile, Labels: s.profile.MaskedLabels(),
			Run: result.RunInfo{Driver: s.profile.Driver, Transport: string(profiles.UDP), Seed: s.profile.Seed, Started: epoch.Wall},
		},
	}
	run := v.runFunction
	if s.game.Gated != nil {
		run = v.runMatches
	}
	collectors, err := run(ctx)
	err = s.profile.Secrets().RedactError(err)
	if collectors == nil {
		return nil, err
	}
	if err != nil {
		v.outcome.Run.Faults = []string{err.Error()}
	}
	v.outcome.Ticks, v.outcome.Cost = v.ticks.Report(), meter.Cost()
	return layout.Result(v.outcome, collectors...), err
}

func (v *serving) runMatches(ctx context.Context) ([]*record.Collector, error) {
	conn, bufferBytes, err := transport.ListenUDP(v.Address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	v.ticks = v.Profiler.Watch(probe.Config{Systems: v.game.Systems, Now: v.now})
	server := serve.New(conn, serve.Config{
		Game: v.game.Gated, Settings: v.profile.Server, MaxPlayers: v.profile.Server.MaxPlayers, Seed: v.profile.Seed, BufferBytes: bufferBytes,
		Now: v.now, Layout: v.layout, Ticks: v.ticks, Profiler: v.Profiler, Live: v.Live, NoteLoad: v.Load,
	})
	v.Listening(conn.LocalAddr().String())
	err = server.Run(ctx)
	return server.Finish(&v.outcome), err
}

func (v *serving) runFunction(ctx context.Context) ([]*record.Collector, error) {
	ctx, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	collector := v.layout.NewCollector()
	// The players are the server's own affair, so a rate is of the whole server.
	collector.Shared().Connect(0)
	var shared sharedSamples
	shared.open(collector, maskedTee(v.Live, causeMask(v.layout, v.profile.Secrets())))
	run := participant.Run{
		Listen: v.Address, Seed: v.profile.Seed, Now: v.now, Recorder: shared.recorder, Profiler: v.Profiler, Abort: func(err error) { halt(fault{err}) },
	}
	run.Transport = participant.UDP
	v.game.Clients.Start(ctx, run)
	fleet, err := v.game.Servers.Start(ctx, run)
	if err != nil {
		v.game.Clients.Stop()
		return nil, withNotes(err, v.game.Clients.Findings().Notes)
	}
	v.ticks = fleet.Ticks
	v.Listening(fleet.Servers[0].Address)
	<-ctx.Done()
	v.outcome.Elapsed = v.now()
	v.game.Clients.Stop()
	findings := v.game.Clients.Findings()
	v.outcome.Notes, v.outcome.Run.Unmeasured = findings.Notes, v.ofBots(findings.ByServers)
	shared.close().Shared().Disconnect(v.outcome.Elapsed)
	if cause := context.Cause(ctx); IsFault(cause) {
		err = cause
	}
	return []*record.Collector{collector}, err
}

// ofBots names the game's metrics that its server did not record, whose 0 means nothing here.
func (v *serving) ofBots(byServer []string) (names []string) {
	for m := range v.layout.Definitions() {
		if m.ID != metric.CorrectionRate && !slices.Contains(probe.Metrics, m.ID) && !slices.Contains(byServer, m.Name) {
			names = append(names, m.Name)
		}
	}
	return names
}

// withNotes adds a game's notes to an error, since they may tell why.
func withNotes(err error, notes []string) error {
	for _, note := range notes {
		err = fmt.Errorf("%w\n%s", err, note)
	}
	return err
}
