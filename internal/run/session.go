package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
	"github.com/loadbot-project/loadbot/internal/engine"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/host"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// startSlack is how far past Options.StartAt a run may begin without remark.
const startSlack = 100 * time.Millisecond

// A session is one run of a Test.
type session struct {
	test    *Test
	options Options
	matches []int
	tracer  *engine.Tracer // nil but in a replay
	// halt cuts the run short, by ending ctx. A cause that is a fault makes it invalid.
	ctx  context.Context
	halt context.CancelCauseFunc

	meter Meter
	// fixed is the part of the outcome that the profile decides.
	fixed record.Outcome
	// madeInterim is when the last interim result was ready, and nextInterim when another is due.
	madeInterim, nextInterim time.Time

	clock    engine.Stopwatch
	engine   *engine.Engine
	sum      sharedSum
	layout   *record.Layout
	shared   sharedSamples
	targets  path.Targets
	kickoffs []record.Kickoff

	// The services set the rest.
	plugins   *pluginhost.Host
	fleet     participant.Fleet
	watchers  watchers
	played    engine.Outcome
	programs  atomic.Pointer[result.ProgramCost]
	findings  participant.Findings
	warnings  []string
	abortedBy string
}

// A fault is why a service or the game ended the run.
type fault struct{ error }

func (f fault) Unwrap() error { return f.error }

// IsFault reports whether an error of Run only repeats why its result is invalid.
func IsFault(err error) bool {
	_, is := errors.AsType[fault](err)
	return is
}

// An abort is the rule for which the run was stopped.
type abort string

func (a abort) Error() string { return string(a) + " can no longer hold" }

// Run runs the test. When ctx ends first, it returns the partial result and no
// error. An error that ended the run midway comes with the figures so far.
func (t *Test) Run(ctx context.Context, options Options) (*result.Result, error) {
	return t.newSession(options).run(ctx)
}

func (t *Test) newSession(options Options) *session {
	options.Live = host.OrNoMonitor(options.Live)
	s := &session{test: t, options: options, matches: t.roster.Share(options.Shard.Index, options.Shard.Count)}
	s.targets.Allows, s.kickoffs = t.profile.Allows, t.newKickoffs()
	s.programs.Store(new(result.ProgramCost))
	return s
}

func (s *session) run(ctx context.Context) (_ *result.Result, err error) {
	defer func() { err = s.test.secrets.RedactError(err) }()
	s.meter = StartMeter()
	if s.fixed, err = s.fixedOutcome(); err != nil {
		return nil, err
	}
	s.tellStart()
	ctx, s.halt = context.WithCancelCause(ctx)
	defer s.halt(nil)
	s.ctx = ctx
	if s.options.Control != nil {
		s.options.Control.attach(s)
	}
	s.played, err = s.play(ctx)
	if err == nil && !s.played.AnyJoined && !s.targets.AnyAnswered() && s.played.LongestStall < engine.SilencingStall {
		err = s.targets.Silence()
	}
	if errors.Is(err, context.Canceled) && errors.Is(context.Cause(ctx), errStopRequested) {
		return s.concludeUnstarted(), nil
	}
	if err != nil {
		return nil, withNotes(err, s.findings.Notes)
	}
	if cause := context.Cause(ctx); IsFault(cause) {
		s.played.Err = cmp.Or(s.played.Err, cause)
	}
	if rule, ok := errors.AsType[abort](context.Cause(ctx)); ok && s.played.Stopped != driver.Never {
		s.abortedBy = string(rule)
	}
	return s.conclude(), s.played.Err
}

// play starts the services, runs the engine, and stops the services in reverse.
func (s *session) play(ctx context.Context) (engine.Outcome, error) {
	defer s.options.Profiler.Unlabel()
	for _, start := range s.services() {
		stop, err := start(ctx)
		if stop != nil {
			defer stop()
		}
		if err != nil {
			return engine.Outcome{}, &SetupError{err}
		}
	}
	e := engine.New(s.engineConfig())
	s.engine = e
	s.options.Live.Gauge("bots_playing", "bots that are connected now", func() float64 { return float64(e.Playing()) })
	return e.Run(ctx)
}

func (s *session) engineConfig() engine.Config {
	t, o := s.test, s.options
	config := engine.Config{
		Roster: t.roster, Matches: s.matches, Driver: strings.Join(t.drivers(), " or "), Lineup: t.lineup, Fleet: s.fleet, Plugins: s.plugins, Targets: &s.targets,
		Clock: &s.clock, Workers: o.workers(), Ready: s.awaitStart,
		Layout: s.layout, Observe: o.Live.Tee, Shared: s.shared.recorder("", -1), Profiler: o.Profiler, Tap: o.Tap, Tracer: s.tracer,
		Record: o.Record && !t.surelyRepeats(),
	}
	if t.profile.LateFramesAllowed < 1 {
		config.LeaveOut = s.shared.leaveOut
	}
	if o.Control != nil {
		config.Steering, config.Steerable = o.Control.steering, s.steerable()
	}
	s.configureSessions(&config)
	if o.Progress != nil || o.AbortOnFail || len(o.Interim) > 0 {
		config.Progress = s.progress
	}
	return config
}

func (s *session) progress(now time.Duration) {
	s.shared.publish(now)
	s.tellIfDue(now)
	if s.options.Progress != nil {
		p := s.layout.Progress(now)
		p.Predicts = p.Predicts && (p.Corrections > 0 || !slices.Contains(s.test.lineup.Unproven, metric.Corrections))
		s.options.Progress(p)
	}
	if s.options.AbortOnFail && now < s.test.profile.Duration {
		if rule, doomed := s.layout.Doomed(now); doomed {
			s.halt(abort(rule.Text))
		}
	}
}

func (s *session) awaitStart(ctx context.Context) {
	defer s.watchers.begin()
	at := s.options.StartAt
	if at.IsZero() {
		return
	}
	chans.ClosesWithin(ctx.Done(), time.Until(at))
	if late := time.Since(at); late > startSlack {
		s.warnf("started %v after --start-at, so its timeline is shifted by that much; choose a later time",
			late.Round(time.Millisecond))
		if s.options.Warn != nil {
			s.options.Warn(s.warnings[len(s.warnings)-1])
		}
	}
}

func (s *session) warnf(format string, args ...any) {
	s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
}
