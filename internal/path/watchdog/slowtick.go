package watchdog

import (
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
)

const (
	// A tick is slow from slowTickMin on. Beyond slowTickMax it is a heartbeat, which need not be punctual.
	slowTickMin, slowTickMax = Noticeable / 2, time.Second + tickJitter
	// tickJitter is how far from its time a tick may be seen.
	tickJitter = 25 * time.Millisecond
	// A punctual beat has two votes for the tick, and any other beat one against it. The tick is known from votesKnown on.
	votesKnown, votesMax = 2 * habitBeats, 4 * habitBeats
)

// A slowTick finds the freezes of a server whose ticks are so far apart that a freeze is only a few of them long.
// Such a server may also skip a tick when it has nothing to say. But then it comes back on the beat, and mostly after one.
type slowTick struct {
	// length is of the punctual gaps, and beats is the side's count at the last slow one.
	length       moments
	votes, beats int
	// punctual says that no beat has been late since one was on time.
	punctual bool
	// doubtful, unless empty, is a late beat that counts if the tick goes on after it. Otherwise the server has come to rest.
	doubtful suspect
	late     []suspect
	// These count the gaps of two ticks, those of more whole ticks, and the late ones that were off the beat.
	skips, longSkips, offBeat int
}

// votesLeft takes off one for each of the side's beats since the last slow one.
func (t *slowTick) votesLeft(s *side) int { return max(t.votes-(s.beats-t.beats), 0) }

// add takes a side's turn that has ended a gap of at least slowTickMin.
func (t *slowTick) add(s *side, turn blame.Interval) {
	gap, tick := turn.Until-s.beat, t.length.mean()
	t.votes, t.beats = t.votesLeft(s), s.beats
	switch {
	case (gap - tick).Abs() <= tickJitter:
		t.length.add(gap)
		t.votes, t.punctual = min(t.votes+3, votesMax), true
		if t.doubtful.rules != nil {
			t.late, t.doubtful = append(t.late, t.doubtful), suspect{}
		}
		return
	case t.votes == 0:
		t.length, t.votes, t.punctual, t.doubtful = moments{}, 2, false, suspect{}
		t.length.add(gap)
		return
	case gap < tick || tick > slowTickMax:
		return
	}
	onBeat := (gap - gap.Round(tick)).Abs() <= tickJitter
	switch {
	case !onBeat:
		t.offBeat++
	case gap.Round(tick) > 2*tick:
		t.longSkips++
	default:
		t.skips++
		return
	}
	// Its tick was due however late the first prompt came, if it often needs none or the client kept sending.
	if due := 4*s.unprompted > s.beats || s.prompts > 1 && turn.From <= s.beat+tick; due && turn.Length() > Noticeable {
		turn.From = s.beat
	}
	allowance := tick + tickJitter + Noticeable
	if turn.Length() <= allowance {
		return
	}
	t.doubtful = suspect{}
	if t.punctual && t.votes >= votesKnown {
		t.doubtful = suspect{pause: pause{Interval: turn, prompts: s.prompts}, rules: s.rules, allowance: allowance}
	}
	t.punctual = false
}

// stop takes the turn that the life ends in. No tick follows to show that it was no rest, so the client must have kept sending.
func (t *slowTick) stop(s *side, turn blame.Interval) {
	tick, known := t.length.mean(), t.punctual && t.votesLeft(s) >= votesKnown
	allowance := missedTicks*tick + Noticeable
	if known && tick <= slowTickMax && s.prompts >= ignoredPrompts && turn.Length() > allowance {
		t.offBeat++
		t.late = append(t.late, suspect{pause: pause{Interval: turn, open: true, prompts: s.prompts}, rules: s.rules, allowance: allowance})
	}
}

// suspects takes the late beats, and returns them unless skipping is the server's way.
func (t *slowTick) suspects() []suspect {
	late := t.late
	t.late = nil
	if t.offBeat <= t.skips && t.longSkips < 2*(t.skips+1) {
		return nil
	}
	return late
}
