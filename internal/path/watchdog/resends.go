package watchdog

import (
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
)

// resends holds the times that a side fell silent after a lost packet, before it was known to keep time. It may have waited to
// send that packet again, or frozen. Only the rest of the life can tell.
type resends struct {
	// late holds the long silences until they are judged. In all there have been count, of which the last ended at last.
	late           []pause
	count          int
	last, shortest time.Duration
}

// lose takes a lost packet. A side that does not wait for such a packet is due to send all the same.
func (c *conversation) lose(at, roundTrip time.Duration) {
	client, server := &c[tcp.Up], &c[tcp.Down]
	// A client may hurry through its handshake, and then only acknowledge.
	acknowledges := client.unprompted == 0 && server.drives(client)
	switch {
	case !acknowledges && (client.pipelines() || client.keepsTime() && server.responds()):
		client.missPrompt(at, roundTrip)
	case server.keepsTime() && client.responds():
		server.missPrompt(at, roundTrip)
	default:
		client.mayResend, server.mayResend = client.drives(server), server.drives(client)
	}
}

// missPrompt stands in for a prompt that was lost. At a slow tick, it leaves a turn as long as the others.
func (s *side) missPrompt(at, roundTrip time.Duration) {
	if tick, known := s.tick(); known && s.prompts == 0 && tick > max(slowTickMin, 2*roundTrip) {
		at = max(at, s.sent+roundTrip)
	}
	s.prompt(at)
}

// brokeWithin reports whether a side's own silence took up most of a time.
func (c *conversation) brokeWithin(i blame.Interval) bool {
	within := func(s *side) bool {
		return min(s.broke.Until, i.Until)-max(s.broke.From, i.From) > max(i.Length()/2, Noticeable)
	}
	return within(&c[tcp.Up]) || within(&c[tcp.Down])
}

// drives reports whether the side sets the pace, and the other only answers. A short tick may follow each answer at once too.
func (s *side) drives(other *side) bool {
	return other.responds() && (!s.responds() || s.turns.mean() > other.turns.mean())
}

// keepsTime reports whether the side ticks evenly, and has been seen to do so without a prompt.
func (s *side) keepsTime() bool { return s.keptTick || s.isTicking() && s.wentOn > 0 }

// goOnUnprompted takes the end of a gap in which no prompt came, and reports whether it was set aside as a late resend.
func (s *side) goOnUnprompted(now time.Duration, open bool) bool {
	if s.keptTick && !s.mayResend {
		return false
	}
	r, gap := &s.resends, blame.Interval{From: s.beat, Until: now}
	tick, known := s.tick()
	if known && !open && (gap.Length()-tick).Abs() <= min(tickJitter, tick/4) {
		s.keptTick = true
	}
	// A side that waits for a set time after each answer has even turns. A second resend may back off.
	waits := 2*s.turns.deviation() < s.ticks.deviation() || r.last == s.beat
	if !s.mayResend || !known || waits || s.leads() || !s.playing || gap.Length() <= tick+Noticeable || len(r.late) == pausesMax {
		return false
	}
	if r.count == 0 || gap.Length() < r.shortest {
		r.shortest = gap.Length()
	}
	r.count, r.last, s.broke = r.count+1, now, gap
	r.late = append(r.late, pause{Interval: gap, open: open, owed: true, fromCadence: s.cadence() > 0, toCadence: true, alive: s.wasAlive(gap)})
	return true
}

// takeLateResends gives those that were too long for a resend.
func (s *side) takeLateResends(explained []blame.Interval) (pauses []pause) {
	r, longest := &s.resends, resentWithin
	if r.count > 1 {
		longest = max(longest, 2*r.shortest)
	}
	for _, p := range r.late {
		if s.keepsTime() || p.Outside(explained) > longest {
			pauses = append(pauses, p)
		}
	}
	r.late = nil
	return pauses
}
