package engine

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/path/watchdog"
)

// setupsPerCore is how many setups a second may begin for each worker. A thousand
// at one instant take the cores from the bots that play, for tens of milliseconds.
const setupsPerCore = 400

// A Setup is what a bot does before each life, such as logging in. It blocks,
// so each call has a goroutine of its own, and needs the real clock. It tells
// began of each step.
type Setup func(ctx context.Context, bot int, source netip.Addr, began func(StepTime)) Session

// A Session is what came of a Setup.
type Session struct {
	Saved map[string]string
	// Target, unless nil, is where the bot is to play.
	Target *path.Target
	// Steps lists those that worked.
	Steps []StepTime
	// Failure has the state Failed if one did not. RetryAfter is then the least
	// that its server wants the bot to wait, and Err is set if this machine is to blame.
	Failure    driver.Status
	RetryAfter time.Duration
	Err        error
}

// A StepTime tells when a step began, and how long it took.
type StepTime struct {
	Name     string
	At, Took time.Duration
}

// beginSetup has the bot wait to be woken. A bot that has played already is let
// go when the run ends, since its queue may never fill. Any other is left to get
// in or fail.
func (s *botState) beginSetup() {
	w := s.matchBots.worker
	s.stage, s.limit = settingUp, driver.Never
	if s.hasPlayed {
		s.limit = w.end
	}
	s.schedule(s.limit)
	s.openStep.Store(nil)
	e, source := w.engine, s.path.Source
	turn := e.setupTurn(s.now)
	if turn-s.now > time.Second {
		e.noteHint("setups were held back", fmt.Sprintf("this machine begins %d a second, so the rush was gentler than the profile asks: split the run with --shard", e.config.Workers*setupsPerCore))
	}
	e.setups.Go(func() {
		if chans.ClosesWithin(e.running.Done(), turn-e.config.Clock.Now()) {
			return
		}
		session := e.config.Setup(e.running, s.number, source, func(step StepTime) { s.openStep.Store(&step) })
		if e.running.Err() == nil {
			s.session.Store(&session)
			s.wake()
		}
	})
}

// timeOpenStep counts a long wait so far, or a service that hangs would go unmeasured.
func (s *botState) timeOpenStep(now time.Duration) {
	if step := s.openStep.Load(); step != nil && now-step.At > watchdog.Noticeable {
		s.recorder.ObserveCause(metric.SetupTime, step.At, step.Name, metric.Ms(now-step.At))
	}
}

// setupTurn is when a setup that is due now may begin.
func (e *Engine) setupTurn(now time.Duration) time.Duration {
	e.mu.Lock()
	defer e.mu.Unlock()
	turn := max(now, e.nextSetup)
	e.nextSetup = turn + time.Second/time.Duration(e.config.Workers*setupsPerCore)
	return turn
}

// finishSetup makes the bot, if its session has come.
func (s *botState) finishSetup(now time.Duration) {
	session, e := s.session.Swap(nil), s.matchBots.worker.engine
	if session == nil {
		return
	}
	s.now, s.started = now, now
	for _, step := range session.Steps {
		s.recorder.ObserveCause(metric.SetupTime, step.At, step.Name, metric.Ms(step.Took))
	}
	failed := session.Failure.State == driver.Failed
	if failed {
		s.moveTo(now, nil)
	} else {
		s.moveTo(now, session.Target)
		session.Err = s.makeBot(now, *session)
	}
	switch {
	case session.Err != nil:
		e.abort(session.Err)
		s.dismiss(false)
		s.retire()
	case failed:
		s.endLife(session.Failure, session.RetryAfter)
		s.reschedule()
	default:
		s.beginJoining()
		s.schedule(now)
	}
}

// fail plans another try, and counts the bot as failed only if there is none.
func (s *botState) fail(reason string, atLeast time.Duration) {
	w, c := s.matchBots.worker, &s.matchBots.worker.engine.config
	wait := atLeast + c.spread(s.group.RetryAfter, s.number, s.life) + c.stagger(s.number, s.life+1) + 1
	if s.retries < s.group.Retries && s.now+wait < w.end && reason != driver.TargetNotAllowed && !s.isWithdrawn() {
		s.retries, s.retryAt = s.retries+1, s.now+wait
		s.recorder.CountCause(metric.JoinRetries, s.now, reason, 1)
		return
	}
	s.recorder.CountCause(metric.BotsFailed, s.now, reason, 1)
	if e := w.engine; s.bot != nil && e.config.Targets.NoteFailure(&s.path) && !e.anyJoined.Load() {
		e.halt() // rather than sit out a long ramp
	}
}

// moveTo gives a server that was named while the run lasts figures of its own.
// At nil, it takes the bot from any such server.
func (s *botState) moveTo(now time.Duration, target *path.Target) {
	if target != nil {
		s.movesAbout = true
		s.figures.MoveTo(now, target.Name())
	} else if s.movesAbout {
		s.figures.MoveTo(now, "")
	}
}
