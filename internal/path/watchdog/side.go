package watchdog

import (
	"math"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
)

const (
	// Packets within beatLength are one beat, as are those of a server's tick.
	beatLength = 5 * time.Millisecond
	// cadenceMin is how long short turns must follow each other to be a cadence, and not a burst.
	cadenceMin = 400 * time.Millisecond
	// A side has no habit to break before it has sent habitBeats, or has come to keep a cadence by habitAfter.
	habitBeats, habitAfter = 8, 2 * time.Second
	// pausesMax are set aside before they are judged.
	pausesMax = 128
	// A side that ticks evenly does not take missedTicks of its longest by chance.
	missedTicks = 3
)

// A side is the client or the server, as its packets show it.
//
// It is a side's turn from when a packet reaches it, which is a prompt, until it sends. One that
// mostly sends unprompted leads, and it is always its turn. So a server that only answers
// owes nothing while its client or the uplink is silent.
type side struct {
	gaps Gaps
	// rules is set, and playing with it, when the bot joins.
	rules   *rules
	playing bool
	// eager says that atOnceRun has reached habitBeats.
	eager bool
	// keptTick says that a beat has been on time without a prompt.
	keptTick bool
	// mayResend says that a packet has been lost since it sent, and that the other side will not send before it does.
	mayResend bool
	// The bot joined at began. The side sent its last packet at sent, and began its last beat at beat.
	began, sent, beat time.Duration
	// wentOn counts the times that it has gone on at once without a prompt.
	wentOn int
	// These count its beats, those that had no prompt, and the prompts of its short turns.
	beats, unprompted, answered int
	// prompts counts those since it sent. The last came at lastPrompt, and the one before at priorPrompt.
	prompts                              int
	firstPrompt, priorPrompt, lastPrompt time.Duration
	// hungUp is when it closed the connection that carried play, unless it has sent since.
	hungUp time.Duration
	// stirred is its last sign of life, and still the longest time without one since it sent.
	stirred, still time.Duration

	// turns is of the short ones. The present run of them began at runFrom, and inCadence sums the runs that were cadences.
	turns                moments
	runFrom, inCadence   time.Duration
	runTurns, longestRun int
	// ticks is of the whole time between the beats that those turns lay in, and longestTick is the most of it.
	ticks       moments
	longestTick time.Duration
	// atOnce counts the beats that followed a prompt at once, and atOnceRun the latest such in a row.
	atOnce, atOnceRun int
	// slow is nil until it has left a gap of slowTickMin.
	slow    *slowTick
	resends resends
	// broke is the last turn that broke its cadence or its slow tick.
	broke blame.Interval

	pauses []pause
	// slowTurns is of the pauses of a side that keeps no cadence.
	slowTurns moments
	// idle holds the two longest pauses in which it rested, and rested sums them all.
	// toRest is the longest that led from a cadence into a rest.
	idle           [2]time.Duration
	rested, toRest time.Duration
	// strays counts the pauses that were only a little long, and came among short turns.
	strays int
}

// A pause is a turn that was long.
type pause struct {
	blame.Interval
	// open says that the life ended in it.
	open bool
	// prompts counts those that came in it, and prompted says that they went on for most of it.
	prompts  int
	prompted bool
	// hungUp says that it began with the side closing its connection, and wasEager that the side had been answering at once.
	hungUp, wasEager bool
	// owed says that the side was due to send.
	owed bool
	// early says that the side had no habit yet, and alive that it gave signs of life meanwhile.
	early, alive bool
	// These say that a cadence came before it, and that nothing but a cadence followed.
	fromCadence, toCadence bool
	// fromShort says that the turn before it was short.
	fromShort bool

	// Once it is judged, own is the part that nothing else explains, and ignoring says that a server let its client wait.
	own      time.Duration
	ignoring bool
}

func (s *side) restart(now time.Duration, r *rules) {
	*s = side{gaps: s.gaps, rules: r, playing: true, sent: now, beat: now, runFrom: now, began: now, wentOn: s.wentOn, prompts: min(s.prompts, 1)}
	s.firstPrompt, s.lastPrompt = now, now
}

func (s *side) leads() bool { return 2*s.unprompted > s.beats+1 }

// isEven reports whether the side's beats come evenly. Its turns need not, since prompts fall anywhere in a tick.
func (s *side) isEven() bool {
	return s.ticks.n >= 2*habitBeats && s.ticks.deviation() < s.ticks.mean()/3
}

// isTicking is isEven for a tick so short that one which is skipped by nature still makes a short turn, and so shows in longestTick.
func (s *side) isTicking() bool { return s.isEven() && s.ticks.mean() < slowTickMin }

// isOnTick reports whether a beat that begins now keeps an even tick, however long its turn was.
func (s *side) isOnTick(now time.Duration) bool {
	return s.isEven() && now-s.beat <= s.ticks.mean()+tickJitter
}

// tick gives the time between the side's beats, if that is even.
func (s *side) tick() (_ time.Duration, known bool) {
	if s.slow != nil && s.slow.votesLeft(s) >= votesKnown {
		return s.slow.length.mean(), s.slow.length.mean() <= slowTickMax
	}
	return s.ticks.mean(), s.isEven()
}

// usual is the longest turn that runs on from the side's short ones.
func (s *side) usual() time.Duration {
	if s.isTicking() {
		return min(s.turns.limit(), missedTicks*s.longestTick)
	}
	return s.turns.limit()
}

// pipelines reports whether the side does not wait for a packet that is lost.
func (s *side) pipelines() bool { return s.wentOn >= 3 }

// responds reports whether most of the side's packets follow a prompt at once, as acknowledgements do.
func (s *side) responds() bool { return 2*s.atOnce > s.beats }

func (s *side) prompt(at time.Duration) {
	switch {
	case s.prompts == 0:
		s.firstPrompt, s.priorPrompt = at, at
	case at-s.lastPrompt < beatLength:
		return
	default:
		s.priorPrompt = s.lastPrompt
	}
	s.lastPrompt, s.prompts = at, s.prompts+1
}

func (s *side) stir(at time.Duration) {
	if last := max(s.stirred, s.sent); at > last {
		s.stirred, s.still = at, max(s.still, at-last)
	}
}

// turn gives the side's turn so far, which is empty if it is not due to send.
func (s *side) turn(now time.Duration) blame.Interval {
	turn := blame.Interval{From: now, Until: now}
	switch {
	case s.leads():
		turn.From = s.sent
	case s.prompts > 0:
		turn.From = s.firstPrompt
	}
	if s.hungUp > 0 {
		turn.From = min(turn.From, s.hungUp)
	}
	turn.From = min(turn.From, now)
	return turn
}

func (s *side) send(at time.Duration) {
	if at-s.beat >= beatLength {
		s.endTurn(at)
		s.beat = at
	}
	s.sent, s.prompts, s.hungUp, s.still, s.mayResend = max(s.sent, at), 0, 0, 0, false
}

func (s *side) endTurn(now time.Duration) {
	turn, resent := s.turn(now), s.prompts == 0 && s.goOnUnprompted(now, false)
	if now-s.beat >= slowTickMin {
		turn = s.endSlowTurn(turn)
	}
	switch gap := now - s.sent; {
	case turn.Length() > Noticeable && !s.isOnTick(now):
		if tick, known := s.tick(); known && turn.Length() > 2*tick || !known && s.cadence() > 0 {
			s.broke = turn
		}
		s.setAside(turn, false)
		s.runFrom, s.runTurns = now, 0
	case s.playing && gap > Noticeable && s.cadence() == 0 && (s.prompts == 0 || gap*time.Duration(s.runTurns) > 4*(s.sent-s.runFrom)):
		s.runFrom, s.runTurns = now, 0 // Two bursts make no cadence, though it was not its turn between them.
	default:
		s.turns.add(turn.Length())
		if s.runTurns > 0 && !resent { // A side may stumble as it comes out of a pause.
			s.ticks.add(now - s.beat)
			s.longestTick = max(s.longestTick, now-s.beat)
		}
		s.runTurns, s.answered = s.runTurns+1, s.answered+s.prompts
	}
	if s.prompts > 0 && now-s.firstPrompt <= 2*beatLength {
		s.atOnce, s.atOnceRun = s.atOnce+1, s.atOnceRun+1
		s.eager = s.eager || s.atOnceRun >= habitBeats
	} else {
		s.atOnceRun = 0
	}
	if s.prompts == 0 {
		s.unprompted++
		if s.gaps.Packets > 1 && now-s.sent < Noticeable/2 {
			s.wentOn++
		}
	}
	s.beats++
}

// endSlowTurn gives the part of a turn that was the side's own.
func (s *side) endSlowTurn(turn blame.Interval) blame.Interval {
	waited := turn.Length() > Noticeable && s.wasWaiting(turn.Until)
	if s.playing && (!waited || !s.responds()) {
		if s.slow == nil {
			s.slow = new(slowTick)
		}
		s.slow.add(s, turn)
	}
	if waited {
		turn.Until = s.priorPrompt
	}
	return turn
}

// wasWaiting reports whether the side has just answered a prompt that came after a lull. Then it had not stalled in the lull.
func (s *side) wasWaiting(now time.Duration) bool {
	if s.isTicking() && s.pipelines() {
		return false // It waits for no prompt, so its answer came with the last one by chance.
	}
	// In lockstep, the lull is the other side's wait for this one, which has left many prompts unanswered.
	if s.cadence() > 0 && s.prompts > ignoredPrompts*max(s.usualPrompts(), 1) {
		return false
	}
	return !s.leads() && s.hungUp == 0 && s.lastPrompt-s.priorPrompt > Noticeable && now-s.lastPrompt <= min(2*s.turns.mean()+4*beatLength, Noticeable/4)
}

func (s *side) stop(now time.Duration) {
	if turn := s.turn(now); turn.Length() > Noticeable {
		s.setAside(turn, true)
		if s.playing && s.slow != nil {
			s.slow.stop(s, turn)
		}
		s.runTurns = 0
	} else if s.prompts == 0 {
		s.goOnUnprompted(now, true)
	}
	s.playing = false
}

// cadence is the length of the present run of short turns, or 0 if that is no cadence. A handshake has none.
func (s *side) cadence() time.Duration {
	if s.rules == nil {
		return 0
	}
	length := s.sent - s.runFrom
	if length < cadenceMin || s.runTurns < s.rules.cadenceTurns {
		return 0
	}
	if length/time.Duration(s.runTurns) <= s.rules.cadenceGap || s.isEven() || s.atOnceRun >= habitBeats {
		return length
	}
	return 0
}

// owes reports whether the side is due to send, which one that answers only every few prompts need not be.
func (s *side) owes() bool { return s.leads() || s.prompts >= 2*s.usualPrompts()-1 }

// usualPrompts is how many come in a short turn.
func (s *side) usualPrompts() int { return int(math.Round(float64(s.answered) / max(s.turns.n, 1))) }

func (s *side) setAside(turn blame.Interval, open bool) {
	if !s.playing {
		return
	}
	cadence := s.cadence()
	s.inCadence, s.longestRun = s.inCadence+cadence, max(s.longestRun, s.runTurns)
	if n := len(s.pauses); n > 0 {
		s.pauses[n-1].toCadence = cadence > 0
	}
	// Before play has begun, the other side may just have finished loading a moment sooner.
	loading := s.inCadence == 0 && s.lastPrompt-s.firstPrompt <= Noticeable
	if s.isTicking() && s.prompts > 1 && turn.From-s.sent < missedTicks*s.longestTick {
		turn.From = min(turn.From, s.sent) // Its next tick was due, however late the first prompt came.
	}
	s.pauses = append(s.pauses, pause{
		Interval: turn, open: open, hungUp: s.hungUp > 0, fromCadence: cadence > 0, toCadence: true, fromShort: s.runTurns > 0,
		prompts: s.prompts, prompted: !loading && s.lastPrompt-turn.From > turn.Length()/2, wasEager: s.eager && !s.leads(),
		owed:  s.owes(),
		early: s.beats < habitBeats && (cadence == 0 || s.sent-s.began < habitAfter),
		alive: s.wasAlive(turn),
	})
}

func (s *side) wasAlive(turn blame.Interval) bool {
	return max(s.still, turn.Until-max(s.stirred, s.sent)) < turn.Length()/2
}
