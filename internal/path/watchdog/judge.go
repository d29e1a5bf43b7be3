package watchdog

import (
	"cmp"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
)

const (
	// ignoredPrompts show that the other side kept its own cadence.
	ignoredPrompts = 5
	// A side is steady once its cadences add up to steadyFor, or to a steadyShare'th of the life.
	steadyFor, steadyShare = 5 * time.Second, 10
	// One that rests for a restingShare'th of the life is quiet by nature.
	restingShare = 4
)

// rules say how a side is judged. A player may be idle for a while and a server may not, so it takes more to blame a client.
type rules struct {
	party blame.Party
	text  string
	// least is the shortest stall, and cadenceTurns the fewest turns in a cadence.
	least        time.Duration
	cadenceTurns int
}

var (
	serverRules = rules{blame.Server, "the server fell silent", Noticeable, 3}
	clientRules = rules{blame.Client, "the client stopped sending", 2 * Noticeable, 8}
)

// A suspect is a pause that broke its side's habit. It is a stall if more than its allowance stays unexplained.
type suspect struct {
	pause
	*rules
	allowance time.Duration
}

// judge reports the links' troubles and the stalls among the pauses that are set aside, and returns the stalls.
func (w *Watchdog) judge(now time.Duration) (stalls []blame.Interval) {
	troubles := slices.Concat(w.links[tcp.Up].troubles, w.links[tcp.Down].troubles)
	w.links[tcp.Up].troubles, w.links[tcp.Down].troubles = nil, nil
	for _, trouble := range troubles {
		if trouble.Length() > Noticeable {
			w.owner.Stalled(Stall{Span: trouble})
		}
	}
	if len(w.sides[tcp.Up].pauses)+len(w.sides[tcp.Down].pauses) == 0 {
		return nil
	}

	explained := w.owner.TesterStalls(w.joined)
	for _, trouble := range slices.Concat(troubles, w.openTroubles(now), []blame.Span{w.links[tcp.Up].latest, w.links[tcp.Down].latest}) {
		explained = append(explained, trouble.Interval)
	}
	if w.rebound > 0 {
		// The server sends to the old address until it learns the new one, if it ever does.
		explained = append(explained, blame.Interval{From: w.rebound, Until: max(w.served, w.rebound)})
		if w.served < w.rebound+w.RoundTrip()+Noticeable {
			explained[len(explained)-1].Until = now
		}
	}
	for i := range explained {
		explained[i].Until += w.RoundTrip()
	}
	slices.SortFunc(explained, blame.ByStart)

	// Of two sides that fell silent, the first to break off is to blame. The server can owe an answer only once the
	// client's last packet has reached it.
	suspects := slices.Concat(w.sides[tcp.Down].suspects(explained, now-w.joined), w.sides[tcp.Up].suspects(explained, now-w.joined))
	began := func(s suspect) time.Duration {
		if s.party == blame.Server {
			return s.From - w.RoundTrip() - Noticeable/2
		}
		return s.From
	}
	slices.SortStableFunc(suspects, func(a, b suspect) int { return cmp.Compare(began(a), began(b)) })
	for _, s := range suspects {
		if own := s.Outside(explained); own > s.allowance {
			w.owner.Stalled(Stall{blame.Span{Party: s.party, Interval: s.Interval, Text: s.describe()}, own})
			stalls = append(stalls, s.Interval)
			explained = append(explained, blame.Interval{From: s.From, Until: s.Until + w.RoundTrip()})
			slices.SortFunc(explained, blame.ByStart)
		}
	}
	return stalls
}

func (s suspect) describe() string {
	if s.hungUp {
		return "the " + ServerHungUp
	}
	return s.text
}

// conclude judges what is left of a life, and the silence that it ends in.
func (w *Watchdog) conclude(now time.Duration) {
	life := blame.Interval{From: w.joined, Until: now}
	if !w.HasSent() && w.heard.Packets == 0 && life.Length() > Noticeable {
		w.owner.Stalled(Stall{blame.Span{Party: blame.Client, Interval: life, Text: "the client sent nothing over its link"}, life.Length()})
		return
	}
	silence := blame.Interval{From: max(w.served, w.joined), Until: now}
	trouble, troubled := w.LinkTrouble(silence)
	open := w.openTroubles(now)
	stalls := w.judge(now)
	for _, trouble := range open {
		if trouble.Length() > Noticeable {
			w.owner.Stalled(Stall{Span: trouble})
		}
	}
	slices.SortFunc(stalls, blame.ByStart)
	if lost := silence.Outside(stalls); troubled && lost > w.heard.Allowance() {
		w.owner.Stalled(Stall{trouble, lost})
	}
}

// suspects takes the side's pauses, learns from those that are its way, and returns the rest.
func (s *side) suspects(explained []blame.Interval, life time.Duration) (suspects []suspect) {
	pauses := s.pauses
	s.pauses = nil
	for i := range pauses {
		pauses[i].own = pauses[i].Outside(explained)
	}
	pauses = slices.DeleteFunc(pauses, func(p pause) bool { return p.own <= Noticeable })
	slices.SortFunc(pauses, func(a, b pause) int { return cmp.Compare(a.own, b.own) })

	inCadence := s.inCadence + s.cadence()
	steady := inCadence > 0 && inCadence >= min(steadyFor, life/steadyShare)
	habit := &s.turns
	if !steady {
		habit = &s.slowTurns
	}
	// Pauses that run on from its usual turns are usual too. Without a cadence, so are the shorter half.
	var unusual []pause
	for i, p := range pauses {
		switch {
		case p.open || p.hungUp || p.own > habit.limit() && (steady || 2*i >= len(pauses)):
			unusual = append(unusual, p)
		default:
			habit.add(p.own)
		}
		if !p.open && !p.hungUp && (!steady || !p.early && s.isIdle(p)) {
			s.idle = [2]time.Duration{max(s.idle[0], p.own), max(s.idle[1], min(s.idle[0], p.own))}
			s.rested += p.own
		}
	}
	for _, p := range unusual {
		if allowance, broke := s.allowance(p, steady, life); broke {
			suspects = append(suspects, suspect{p, s.rules, max(allowance, s.rules.least)})
		}
	}
	return suspects
}

// isIdle reports whether a steady side's pause looks like rest. A frozen side sends nothing, and then
// takes up its cadence again. One that rests shows signs of life, or sends a packet now and then.
func (s *side) isIdle(p pause) bool {
	return !s.isIgnoring(p) && (p.alive || !p.fromCadence && !p.toCadence)
}

// isIgnoring reports whether a server kept silent while its client kept sending.
func (s *side) isIgnoring(p pause) bool { return p.ignored && s.rules.party == blame.Server }

// allowance is how long the pause may be, unless it breaks no habit.
func (s *side) allowance(p pause, steady bool, life time.Duration) (allowance time.Duration, broke bool) {
	switch {
	case p.hungUp:
		return 0, p.open || !p.early
	case !steady && s.slowTurns.n >= habitBeats:
		return s.slowTurns.limit(), p.owed && !p.early
	case !steady || p.early:
		// Too little is known to judge it, unless the server never came to serve.
		return 3 * s.idle[0], p.open && (s.isIgnoring(p) || s.gaps.Packets == 0 && s.rules.party == blame.Server)
	case s.isIgnoring(p):
		return s.turns.limit(), true
	case s.idle[1] > 0 && s.rested > life/restingShare:
		return 0, false
	}
	// Of a server that has always answered at once, a cadence at one end is proof enough.
	eager := s.rules.party == blame.Server && s.isEager()
	bracketed := p.fromCadence && p.toCadence || eager && !p.open && (p.fromCadence || p.toCadence)
	return max(s.turns.limit(), s.idle[1]*3/2), p.owed && bracketed && (p.open || !p.alive)
}
