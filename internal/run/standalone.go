package run

import (
	"context"
	"fmt"
	"sync"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/profiles"
)

// A Standalone is a server that its game runs in this process, served without bots.
type Standalone struct {
	// Spec is of the ticks alone, since the game's metrics would show its bots' as 0.
	// The caller adds the rules.
	Spec    record.Spec
	profile *profiles.Profile
	game    participant.Game
}

// NewStandalone returns nil unless the game has such a server.
func NewStandalone(p *profiles.Profile, game driver.Game) *Standalone {
	g := participant.Of(game)
	if needs, err := g.Check(participant.Shape{UDP: true}); err != nil || !needs.InProcess {
		return nil
	}
	return &Standalone{record.Spec{Metrics: metric.Set{Standard: probe.Metrics}, Tick: p.Server.Tick}, p, g}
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
	if f, ok := context.Cause(ctx).(fault); ok { //nolint:errorlint // the cause is never wrapped
		err = f.error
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
