package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/profiles"
)

// hintsMax bounds the drivers' hints, whose reasons may be a server's own words.
const hintsMax = 8

// A session is one run of a Test: what its workers share.
type session struct {
	*Test
	options  Options
	profiler *probe.Profiler
	replay   *replay // nil for an ordinary run
	clock    stopwatch
	// halt cuts the run short.
	halt context.CancelFunc

	layout  *result.Layout
	shared  *sharedRecorder
	plugins *pluginhost.Host
	ticks   *probe.Ticks // nil unless matches are timed
	targets []*target

	workers  []*worker
	stations []transport.Station
	canCarry float64

	playing   atomic.Int64
	anyJoined atomic.Bool

	mu       sync.Mutex
	err      error             // the first that ended the run
	hints    map[string]string // by reason
	warnings []string
	notes    []string
	// unmeasured names the metrics that a Launcher's programs never reported.
	unmeasured []string
}

// Run runs the test. When ctx ends first, it returns the partial result and no
// error. An error that ended the run midway comes with the figures so far.
func (t *Test) Run(ctx context.Context, options Options) (*result.Result, error) {
	return t.newSession(options).run(ctx, t.roster.share(options.Shard))
}

func (t *Test) newSession(options Options) *session {
	return &session{Test: t, options: options, profiler: options.Profiler, hints: map[string]string{}}
}

func (s *session) run(ctx context.Context, matches []int) (*result.Result, error) {
	meter := StartMeter()
	ctx, s.halt = context.WithCancel(ctx)
	defer s.halt()

	stopped, err := s.play(ctx, matches)
	if err := s.close(); err != nil {
		s.warnf("could not close all sockets: %v", err)
	}
	if err = cmp.Or(err, s.silence()); err != nil {
		for _, note := range s.notes { // a Launcher's, which may tell why
			err = fmt.Errorf("%w\n%s", err, note)
		}
		return nil, err
	}
	res, err := s.conclude(stopped, meter)
	return res, cmp.Or(err, s.err)
}

// play sets the run up and plays it. It returns when it was cut short, or Never.
func (s *session) play(ctx context.Context, matches []int) (stopped time.Duration, err error) {
	if s.layout, err = result.NewLayout(s.spec); err != nil {
		return 0, err
	}
	if live := s.options.Live; live != nil {
		live.Declare(s.Metrics())
		live.Gauge("bots_playing", "bots that are connected now", func() float64 { return float64(s.playing.Load()) })
	}
	s.shared = s.newSharedRecorder()
	if err := s.reserveSockets(matches); err != nil {
		return 0, &SetupError{err}
	}

	// Goroutines inherit their pprof label, so each part is set up under its own.
	defer s.profiler.Unlabel()
	s.profiler.Label(probe.Plugins)
	behaviours := s.behaviours
	behaviours.Log = s.options.PluginLog
	if s.plugins, err = pluginhost.Open(ctx, behaviours); err != nil {
		return 0, &SetupError{err}
	}
	s.profiler.Unlabel()
	go func() {
		select {
		case <-s.plugins.Failed():
			s.halt()
		case <-ctx.Done():
		}
	}()

	if s.profile.Clock == profiles.Virtual {
		return s.runVirtual(ctx, matches)
	}
	if s.launcher != nil {
		defer func() {
			notes, unmeasured := s.launcher.Shutdown()
			s.notes, s.unmeasured = append(s.notes, notes...), unmeasured
		}()
	}
	if err := s.findTargets(ctx, matches); err != nil {
		return 0, err
	}
	return s.runReal(ctx, matches)
}

func (s *session) newStation(network transport.Network) (transport.Station, error) {
	s.profiler.Label(probe.Links)
	station, err := network.NewStation()
	if err != nil {
		return nil, socketError(err)
	}
	s.stations = append(s.stations, station)
	return station, nil
}

func (s *session) close() error {
	if s.plugins != nil {
		s.plugins.Close()
	}
	var errs []error
	for _, station := range slices.Backward(s.stations) {
		errs = append(errs, station.Close())
	}
	return errors.Join(errs...)
}

// abort cuts the run short with an error. It may be called from any goroutine.
func (s *session) abort(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cmp.Or(s.err, err)
	s.halt()
}

func (s *session) noteHint(status driver.Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.hints[status.Reason]; !known && len(s.hints) < hintsMax {
		s.hints[status.Reason] = units.Printable(status.Reason + ": " + status.Hint)
	}
}

func (s *session) warnf(format string, args ...any) {
	s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
}

// raise sets a flag that many goroutines read, without writing to it each time.
func raise(flag *atomic.Bool) {
	if !flag.Load() {
		flag.Store(true)
	}
}
