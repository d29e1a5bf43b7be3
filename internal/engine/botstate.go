package engine

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
	"github.com/loadbot-project/loadbot/internal/engine/flight"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/engine/trouble"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/path/watchdog"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// A stage is how far one life of a bot has come, as the tester sees it.
type stage uint8

const (
	waiting   stage = iota // not yet due to start
	settingUp              // with no bot yet
	joining
	playing
	leaving
	resting // the life is over, but its packets are still on the link
	gone    // there will be no other life
)

const (
	// timeoutGrace is how long past its own time-out a bot may take to give up,
	// before the tester gives up for it. No driver can keep a run from ending.
	timeoutGrace = 5 * time.Second
	// overdue is the reason counted for such a bot.
	overdue = "the driver ignored its time-out"
	// tooLate is the reason for a bot that had been waiting for over joinGrace when the run ended.
	tooLate   = "got in only after the end"
	joinGrace = time.Second
)

// A botState is one bot's place in the run. It keeps the bot's number, link and
// figures from one life to the next.
type botState struct {
	matchBots *matchBots
	recorder  metric.Recorder
	bot       driver.Bot // nil once the life is over
	// collect, unless nil, records what the server has said of the bot.
	collect func()
	stage   stage
	// now is the latest time that the bot was told. It never goes back.
	now time.Duration
	// due is the bot's deadline in the match's timers. Once it has passed it stands
	// until the bot is stepped, so that no packet can hide a late frame.
	due time.Duration
	// limit is when the tester ends the stage, if the bot has not.
	limit time.Duration
	entry int // in the match
	path  path.Path

	number, life int
	groupIndex   int
	group        *Group
	server       *path.Target        // nil if the bot leads its own path
	process      participant.Process // nil unless the run has started that server
	listener     flight.Listener     // nil unless its story is kept
	trouble      *trouble.Detector   // nil if its game finds exact causes
	figures      *record.Recorder
	planner      *pluginhost.Planner
	// started and joined are of this life. joined is Never until it has.
	started, joined time.Duration
	account         account
	// firstTried is when the life began, or the first of which it is a retry, and lastJoinTook how long the last to get in took from then.
	firstTried, lastJoinTook time.Duration
	// tick is the profile's until the bot shows what it has learnt from its server.
	tick  time.Duration
	woken atomic.Bool

	// session is handed over by the goroutine of the bot's setup.
	session atomic.Pointer[Session]
	// openStep is the latest that it began.
	openStep atomic.Pointer[StepTime]
	// retries counts those since the bot last played. The next is due at retryAt, unless that is 0.
	retries int
	retryAt time.Duration
	// movesAbout says that it has been sent to a server that the profile does not give it.
	hasPlayed, movesAbout bool
	// serverGone says that its server had exited when it began to leave, which a bot need not notice.
	serverGone bool

	// rank and first are those of its place.
	rank, first int
	// withdrawAt, unless Never, is when steering has it leave, and recallAt, unless 0, when it is to come back.
	withdrawAt, recallAt time.Duration
	// expected says that it has yet to get in or fail.
	expected bool
	// arriving says that it is in its first try to join.
	arriving bool
}

// beginLife has a life start at the given time. Its bot is made at once, unless a setup comes first.
func (s *botState) beginLife(start time.Duration) error {
	s.awaitLife(start)
	if s.stage == gone || s.matchBots.worker.engine.config.Setup != nil {
		return nil
	}
	return s.makeBot(start, Session{})
}

// awaitLife is beginLife for a bot that is made only at its start, which spreads the cost of a crowd.
func (s *botState) awaitLife(start time.Duration) {
	if start >= s.matchBots.worker.end {
		s.retire()
		return
	}
	s.stage, s.limit, s.joined, s.account = waiting, start, driver.Never, account{stopped: driver.Never}
	s.setExpected(true)
	s.schedule(start)
}

// makeBot opens the path and makes the life's bot.
func (s *botState) makeBot(start time.Duration, session Session) error {
	w, c := s.matchBots.worker, &s.matchBots.worker.engine.config
	w.profiler.Label(probe.Links)
	if server := cmp.Or(session.Target, s.server); server == nil {
		s.path.Close()
	} else if err := s.path.Open(s.now, server); err != nil {
		return err
	}
	w.profiler.Label(probe.Plugins)
	s.planner = w.batcher.NewPlanner(s.groupIndex, derive(c.Seed, forBehaviour, s.number, s.life), s.recorder)
	w.profiler.Label(probe.Bots)
	config := driver.BotConfig{
		Number:      s.number,
		Seed:        derive(c.Seed, forBot, s.number, s.life),
		Start:       start,
		JoinTimeout: s.group.JoinTimeout,
		Client:      s.group.Client,
		Send:        s.send,
		Planner:     (*botPlanner)(s),
		Recorder:    s.recorder,
		Saved:       session.Saved,
	}
	if c.Data != nil {
		config.Data = c.Data(s.number)
	}
	if c.Mask != nil {
		config.Recorder = participant.Masked(s.recorder, c.Mask)
	}
	if s.listener != nil {
		config.Track = s.listener.Track
	}
	life := participant.Life{Group: s.group.Name, First: s.first, Path: &s.path, Process: s.process, Wake: s.wake, Limit: s.stageLimit, Starved: s.starved}
	if s.process != nil {
		s.collect = s.process.Admit(s.number, config.Recorder, life)
	}
	s.bot = c.Lineup.NewParticipant(config, life)
	return nil
}

// step does what is due at the bot's deadline.
func (s *botState) step(now time.Duration) {
	s.due = driver.Never
	switch s.stage {
	case waiting:
		s.start(now)
	case settingUp: // the run is over
		s.timeOpenStep(now)
		s.dismiss(false)
	}
	if s.bot != nil && s.bot.Deadline() <= now {
		s.advance(now)
	}
	if s.bot != nil && s.limit <= now {
		s.enforceLimit()
	}
	s.reschedule()
}

// start begins the life. A retry is part of the start that failed.
func (s *botState) start(now time.Duration) {
	s.now, s.started, s.path.Watchdog = now, now, watchdog.Watchdog{}
	if s.retries == 0 {
		s.firstTried = now
		s.moveTo(now, nil)
		s.recorder.Count(metric.BotsStarted, now, 1)
	}
	if s.life == 0 && !s.arriving {
		s.arriving = true
		s.matchBots.worker.engine.arriving.Add(1)
	}
	s.trace(driver.Status{State: driver.Joining})
	switch e := s.matchBots.worker.engine; {
	case s.bot != nil:
	case e.config.Setup != nil:
		s.beginSetup()
		return
	default:
		if err := s.makeBot(now, Session{}); err != nil {
			e.abort(err)
			s.dismiss(false)
			return
		}
	}
	s.beginJoining()
}

func (s *botState) beginJoining() {
	s.stage, s.limit, s.path.Receiving = joining, s.now+s.group.JoinTimeout+timeoutGrace, true
}

func (s *botState) advance(now time.Duration) {
	s.now = max(s.now, now)
	s.bot.Advance(s.now)
	if s.collect != nil {
		s.collect()
	}
	s.review()
}

// send is the bot's Send.
func (s *botState) send(packet []byte) {
	profiler := s.matchBots.worker.profiler
	profiler.Label(probe.Links)
	s.path.Send(s.now, packet)
	profiler.Label(probe.Bots)
}

// receive gives the bot a packet that has crossed the down link. The bot is
// told when it was due, so that the tester's own lateness is not taken for the network's.
func (s *botState) receive(due time.Duration, packet []byte) {
	s.now = max(s.now, due)
	if s.bot != nil {
		s.bot.Receive(s.now, packet)
		if s.now < s.figures.WarmupEnd() {
			s.excuseWarmup()
		}
		s.review()
	}
	s.reschedule()
}

func (s *botState) enforceLimit() {
	s.now = max(s.now, s.limit)
	switch s.stage {
	case joining:
		s.endLife(driver.Status{State: driver.Failed, Reason: overdue}, 0)
	case playing:
		s.leave()
	default:
		s.endLife(driver.Status{State: driver.Dropped, Reason: overdue}, 0)
	}
}

func (s *botState) leave() {
	if s.stage == playing {
		s.stopPlaying(min(s.now, s.limit, s.matchBots.worker.end))
	}
	s.serverGone = s.serverExited()
	s.stage, s.limit = leaving, s.now+s.group.Client.Timeout+timeoutGrace
	s.bot.Leave(s.now)
	s.review()
}

// review follows the bot's status after a call. A bot that is still joining
// when the run ends is left to get in or fail, since only that tells whether
// its server is there.
func (s *botState) review() {
	status := s.bot.Status()
	switch {
	case status.State > driver.Playing:
		if mask := s.matchBots.worker.engine.config.Mask; mask != nil {
			status.Reason, status.Hint = mask(status.Reason), mask(status.Hint)
		}
		if s.lostItsServer(status) {
			status = driver.Status{State: driver.Dropped, Reason: blame.ServerExited}
		}
		s.endLife(status, 0)
	case status.State == driver.Playing && s.stage == joining && s.isTooLate():
		s.turnBack()
	case status.State == driver.Playing && s.stage == joining:
		s.noteJoined()
		s.stage, s.limit = playing, s.playsUntil()
	}
}

// playsUntil is when a bot that has joined is to leave.
func (s *botState) playsUntil() time.Duration {
	until := min(s.matchBots.worker.end, max(s.withdrawAt, s.now))
	if stay := s.group.Stay; stay > 0 {
		return min(until, s.joined+stay)
	}
	return until
}

// lostItsServer reports whether a life that ends so was really ended by its server's exit.
func (s *botState) lostItsServer(status driver.Status) bool {
	if status.State == driver.Left {
		return s.serverGone && s.joined != driver.Never
	}
	return status.Reason == driver.TimedOut && s.serverExited()
}

// serverExited reports whether the bot plays on a server that the run has started, and that has ended.
func (s *botState) serverExited() bool {
	return s.process != nil && s.path.Target() == s.server && s.process.Exited()
}

// isTooLate reports whether the run has ended while the bot was kept waiting. One that began just before the end was not.
func (s *botState) isTooLate() bool {
	end := s.matchBots.worker.engine.config.Duration
	return s.now >= end && end-s.firstTried > joinGrace+2*s.lastJoinTook
}

// turnBack counts a bot that got in only after the end as one that failed, and has it leave.
func (s *botState) turnBack() {
	status := driver.Status{State: driver.Failed, Reason: tooLate}
	s.recorder.CountCause(metric.BotsFailed, s.now, tooLate, 1)
	s.trace(status)
	s.blameWait()
	s.matchBots.worker.engine.noteHint(tooLate, "the server may be full; if its players only need long to get in, lengthen duration")
	s.leave()
}

func (s *botState) noteJoined() {
	s.joined = s.now
	s.path.Watchdog.Start(s.now, (*watchdogOwner)(s), s.recorder)
	s.retries, s.hasPlayed, s.lastJoinTook = 0, true, s.now-s.firstTried
	s.recorder.Count(metric.BotsJoined, s.now, 1)
	s.recorder.Observe(metric.JoinTime, s.now, metric.Ms(s.now-s.started))
	s.figures.Connect(s.now)
	if s.trouble != nil {
		s.trouble.Start(s.now)
	}
	s.matchBots.worker.engine.config.Steering.countPlaying(s.groupIndex, 1)
	s.setExpected(false)
	if e := s.matchBots.worker.engine; e.playing.Add(1) == 1 {
		e.anyJoined.Store(true)
	}
	s.endArrival()
	s.trace(driver.Status{State: driver.Playing})
}

func (s *botState) endArrival() {
	if s.arriving {
		s.arriving = false
		s.matchBots.worker.engine.arriving.Add(-1)
	}
}

// endLife takes how the life ended, and the least that a server wants a retry to wait.
func (s *botState) endLife(status driver.Status, retryAfter time.Duration) {
	if s.stage == leaving && s.joined == driver.Never && s.isTooLate() { // it has been counted
		s.dismiss(false)
		return
	}
	if status.State == driver.Dropped && s.stage == joining { // it got in and out within one call
		s.noteJoined()
	}
	switch status.State {
	case driver.Failed:
		s.fail(status.Reason, retryAfter)
	case driver.Dropped:
		s.recorder.CountCause(metric.BotsDropped, s.now, status.Reason, 1)
	}
	s.trace(status)
	if s.blameLoss(status) {
		s.matchBots.worker.engine.noteHint(status.Reason, status.Hint)
	}
	s.dismiss(status.State == driver.Dropped)
}

// dismiss lets go of the bot, however far it has come.
func (s *botState) dismiss(dropped bool) {
	w := s.matchBots.worker
	if w.noteOverdue != nil && s.active() {
		w.noteOverdue(s)
	}
	if s.joined != driver.Never {
		if s.account.stopped == driver.Never {
			s.stopPlaying(min(s.now, w.end))
		}
		s.closeAccount(dropped)
		s.figures.Disconnect(s.now)
		w.engine.playing.Add(-1)
		w.engine.config.Steering.countPlaying(s.groupIndex, -1)
		w.botTicks += int64(max(min(s.now, w.end)-s.joined, 0) / s.tick)
	}
	if s.planner != nil {
		s.planner.Release()
	}
	s.endArrival()
	s.bot, s.planner, s.stage = nil, nil, resting
	s.path.Receiving = false
	s.path.EndLife(s.now)
}

// noteCleared follows something leaving the links, which a new life may be waiting for.
func (s *botState) noteCleared(at time.Duration) {
	if s.stage == resting {
		s.now = max(s.now, at)
		s.reschedule()
	}
}

// reschedule puts the bot's next deadline in the match's timers. A new life waits
// for the link to clear, so that the last one's goodbye is still delivered.
func (s *botState) reschedule() {
	switch {
	case s.stage == resting && !s.path.Idle():
		s.schedule(driver.Never)
	case s.stage == resting && s.retryAt > 0:
		// Its failure has not been counted, so a slow link must not cost it the try.
		s.nextLife(max(s.retryAt, min(s.now, s.matchBots.worker.engine.config.Duration-1)))
	case s.stage == resting && s.recallAt > 0:
		s.comeBack()
	case s.stage == resting && s.group.Rejoin && s.joined != driver.Never && !s.isWithdrawn():
		c := &s.matchBots.worker.engine.config
		s.nextLife(s.now + c.spread(s.group.RejoinAfter, s.number, s.life) + c.stagger(s.number, s.life+1))
	case s.stage == resting:
		s.retire()
	case s.active() && s.due > s.now:
		s.schedule(max(min(s.bot.Deadline(), s.limit), s.now))
	}
}

func (s *botState) schedule(due time.Duration) {
	s.due = due
	s.matchBots.timers.set(s.entry, due)
}

func (s *botState) stageLimit() time.Duration { return s.limit }

func (s *botState) active() bool { return s.stage >= joining && s.stage <= leaving }

func (s *botState) nextLife(start time.Duration) {
	e := s.matchBots.worker.engine
	s.life, s.retryAt = s.life+1, 0
	if err := s.beginLife(start); err != nil {
		e.abort(err)
		s.retire()
	}
}

func (s *botState) retire() {
	s.stage = gone
	s.setExpected(false)
	s.schedule(driver.Never)
	s.matchBots.present--
}

// cutShort says goodbye at once, because the run was stopped.
func (s *botState) cutShort(now time.Duration) {
	switch s.stage {
	case waiting, settingUp:
		s.dismiss(false)
	case joining, playing:
		s.now = max(s.now, now)
		s.leave()
	}
	s.reschedule()
}

// wake may be called from any goroutine.
func (s *botState) wake() {
	s.woken.Store(true)
	s.matchBots.woken.Store(true)
}

func (s *botState) trace(status driver.Status) {
	if s.listener != nil {
		s.listener.Status(s.now, status)
	}
}

// A botPlanner is a botState as its bot's driver.Planner.
type botPlanner botState

func (s *botPlanner) Ask(view *play.View) {
	if view.Tick > 0 {
		s.tick, s.matchBots.worker.learntTick = view.Tick, shortest(s.matchBots.worker.learntTick, view.Tick)
	}
	profiler := s.matchBots.worker.profiler
	profiler.Label(probe.Plugins)
	s.planner.Ask(view)
	profiler.Label(probe.Bots)
}

func (s *botPlanner) Answer(now time.Duration) *play.Plan { return s.planner.Answer(now) }
