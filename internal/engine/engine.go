// Package engine lives out the bots' lives, on the real clock or the virtual one.
//
// It deals the bots to its workers by the matchful. In a matchBots, a
// botState follows one bot from life to life. The clocks share all of that and
// differ only in the loop: a virtualWorker jumps from event to event and runs
// the matches too, while a realtimeWorker wakes each millisecond and leaves
// the matches to a host.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/path/watchdog"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

const (
	progressEvery = 200 * time.Millisecond
	// hintsMax bounds the drivers' hints, whose reasons may be a server's own words.
	hintsMax = 8
)

// Config is all that the engine knows of a run.
type Config struct {
	Roster
	// Matches numbers those to play: all of the roster's, or a shard's.
	Matches []int
	Driver  string
	Lineup  *participant.Lineup
	Fleet   participant.Fleet
	Plugins *pluginhost.Host
	Targets *path.Targets

	// Sources are dealt to the bots in turn.
	Sources []netip.Addr
	// Data gives a bot's row. It, Setup and Mask may be nil.
	Data  func(bot int) map[string]string
	Setup Setup
	// Mask hides the values of those in a driver's words.
	Mask func(string) string

	// Clock is started when the bots are, on the real clock.
	Clock   *Stopwatch
	Workers int
	// Ready, unless nil, may hold back a run on the real clock once all is set up.
	Ready func(context.Context)

	// Steering, unless nil, is told who plays. Steerable says that it may give orders, for which the run waits until its end.
	Steering  *Steering
	Steerable bool

	Layout *record.Layout
	// Observe may wrap the recorder of a bot, which is in the named group.
	Observe func(recorder metric.Recorder, group string) metric.Recorder
	// Shared takes the samples that belong to no bot, from any goroutine.
	Shared metric.Recorder
	// LeaveOut is told, from any goroutine, of each time whose samples a stall of the tester has spoilt. If it is nil, none is left out.
	LeaveOut func(blame.Interval)
	// Progress, unless nil, is called on Run's goroutine when the collectors have published theirs.
	Progress func(now time.Duration)
	Profiler *probe.Profiler
	// Tap, unless nil, is asked for each bot's tap, which may be nil.
	Tap    func(bot int) path.Tap
	Tracer *Tracer
	// Record gives each bot a flight recorder.
	Record bool
}

// An Engine plays one run.
type Engine struct {
	config Config
	// halt cuts the run short, by ending running.
	running  context.Context
	setups   sync.WaitGroup
	halt     context.CancelFunc
	workers  []*worker
	stations []transport.Station
	canCarry float64

	playing   atomic.Int64
	arriving  atomic.Int64
	anyJoined atomic.Bool
	paces     watchdog.Paces

	mu        sync.Mutex
	nextSetup time.Duration
	err       error // the first that ended the run
	hints     []string
}

// New returns an engine that has opened nothing yet.
func New(config Config) *Engine { return &Engine{config: config} }

// Playing counts the bots that are connected now. It may be called from any goroutine.
func (e *Engine) Playing() int { return int(e.playing.Load()) }

// Arriving counts the bots that are in their first try to join. It may be called from any goroutine.
func (e *Engine) Arriving() int { return int(e.arriving.Load()) }

// Run plays until the bots are gone, or ctx ends. Its error says that the run
// could not be set up.
func (e *Engine) Run(ctx context.Context) (Outcome, error) {
	ctx, e.halt = context.WithCancel(ctx)
	e.running = ctx
	defer e.setups.Wait()
	defer e.halt()
	play := e.runRealtime
	if e.config.Lineup.Virtual && !e.config.Lineup.Bubble {
		play = e.runVirtual
	}
	stopped, err := play(ctx)
	for _, w := range e.workers {
		for _, mb := range w.matches {
			if err := mb.paths.Close(); err != nil {
				e.abort(fmt.Errorf("a bot's connection could not be opened: %w", err))
			}
		}
	}
	var errs []error
	for _, station := range slices.Backward(e.stations) {
		errs = append(errs, station.Close())
	}
	if err != nil {
		return Outcome{}, err
	}
	outcome := e.outcome(stopped)
	outcome.CloseErr = errors.Join(errs...)
	return outcome, nil
}

func (e *Engine) newStation(network transport.Network) (transport.Station, error) {
	e.config.Profiler.Label(probe.Links)
	station, err := network.NewStation()
	if err != nil {
		return nil, path.SocketError(err)
	}
	e.stations = append(e.stations, station)
	return station, nil
}

// abort cuts the run short with an error.
func (e *Engine) abort(err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.err = cmp.Or(e.err, err)
	e.halt()
}

func (e *Engine) noteHint(reason, hint string) {
	if hint == "" {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if note := units.Printable(reason + ": " + hint); len(e.hints) < hintsMax && !slices.Contains(e.hints, note) {
		e.hints = append(e.hints, note)
	}
}
