package run

import (
	"context"
	"fmt"
	"sync"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/host/serve"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// A Standalone is a game's server, to be served without bots.
type Standalone struct {
	// Matches is nil if the game runs its server itself, which Serve then has it do.
	Matches serve.Game
	// Spec is of the server's own figures. The caller adds the rules.
	Spec record.Spec

	profile *profiles.Profile
	game    participant.Game
}

// PrepareStandalone checks that the profile's driver brings a server that can run alone.
func PrepareStandalone(p *profiles.Profile, drivers []driver.Driver) (*Standalone, error) {
	game, err := prepareGame(p, drivers)
	if err != nil {
		return nil, err
	}
	return standaloneOf(p, game)
}

// CanServe reports whether the test's server can run alone.
func (t *Test) CanServe() bool {
	_, err := standaloneOf(t.profile, t.driverGame)
	return err == nil
}

func standaloneOf(p *profiles.Profile, game driver.Game) (*Standalone, error) {
	if wrapper, ok := game.(interface{ Unwrap() driver.Game }); ok && wrapper.Unwrap() != nil {
		game = wrapper.Unwrap()
	}
	s := &Standalone{Spec: record.Spec{Tick: p.Server.Tick}, profile: p, game: participant.Of(game)}
	if s.Matches, _ = game.(serve.Game); s.Matches != nil {
		s.Spec.Metrics = serve.Metrics(s.Matches)
	} else if needs, err := s.game.Check(participant.Shape{UDP: true}); err == nil && needs.InProcess {
		s.Spec.Metrics.Standard = probe.Metrics // The game's own would show its bots' as 0.
	} else {
		return nil, fmt.Errorf("driver %s brings no server that can run alone: start the game's own, and test it with \"loadbot run --target HOST:PORT\"",
			units.Printable(p.Driver))
	}
	return s, nil
}

// Serve runs the server at HOST:PORT until ctx ends or it exits. It fills in
// what it knows of the outcome. Without a result, it could not start.
func (s *Standalone) Serve(ctx context.Context, address string, listening func(string), outcome record.Outcome, options Options) (*result.Result, error) {
	layout, err := record.NewLayout(s.Spec)
	if err != nil {
		return nil, err
	}
	ctx, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	meter, now := StartMeter(), clock.Start().Elapsed
	options.Live.Declare(s.Spec.Metrics)
	collector := layout.NewCollector()
	// The players are the server's own affair, so a rate is of the whole server.
	collector.Shared().Connect(0)
	shared := &sharedRecorder{mu: new(sync.Mutex), collector: collector, next: options.Live.Tee(collector.Shared(), "")}
	ticks := options.Profiler.Watch(probe.Server{Systems: s.game.Systems(), Now: now})

	addresses, err := s.game.Start(ctx, participant.Run{
		Shape: participant.Shape{UDP: true}, Listen: address, Seed: s.profile.Seed, Now: now, Recorder: shared,
		Profiler: options.Profiler, Ticks: ticks, Abort: func(err error) { halt(fault{err}) },
	})
	if err == nil {
		listening(addresses[0])
		<-ctx.Done()
	}
	outcome.Elapsed, outcome.Notes = now(), s.game.Stop().Notes
	if err != nil {
		return nil, withNotes(err, outcome.Notes)
	}
	if cause := context.Cause(ctx); IsFault(cause) {
		err, outcome.Run.Faults = cause, []string{cause.Error()}
	}
	collector = shared.finish()
	collector.Shared().Disconnect(outcome.Elapsed)
	outcome.Ticks, outcome.Cost, outcome.Run.Seed, outcome.Run.Started = ticks.Report(), meter.Cost(), s.profile.Seed, meter.began
	return layout.Result(outcome, collector), err
}

// withNotes adds a game's notes to an error, since they may tell why.
func withNotes(err error, notes []string) error {
	for _, note := range notes {
		err = fmt.Errorf("%w\n%s", err, note)
	}
	return err
}
