package watchdog

import (
	"cmp"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
)

const (
	// ignoredPrompts show that the other side kept its own cadence. Two do, if it never merely answers.
	ignoredPrompts = 5
	// A side is steady once its cadences add up to steadyFor, or to a steadyShare'th of the life.
	steadyFor, steadyShare = 5 * time.Second, 10
	// provenTurns in a row do not come by chance, so a side that has had them learns nothing from its pauses.
	provenTurns = 60
	// One that rests for a restingShare'th of the life is quiet by nature.
	restingShare = 4
)

// rules say how a side is judged. A player may be idle for a while and a server may not, so it takes more to blame a client.
type rules struct {
	party blame.Party
	text  string
	// least is the shortest stall. A cadence has at least cadenceTurns, which come evenly, follow prompts at once, or are on average at most cadenceGap apart.
	least, cadenceGap time.Duration
	cadenceTurns      int
}

var (
	serverRules = rules{blame.Server, blame.FellSilent, Noticeable, time.Minute, 3}
	clientRules = rules{blame.Client, "the client stopped sending", 2 * Noticeable, 200 * time.Millisecond, 8}
)

// A conversation is both sides, by the direction in which they send.
type conversation [2]side

func (c *conversation) restart(now time.Duration) {
	c[tcp.Up].restart(now, &clientRules)
	c[tcp.Down].restart(now, &serverRules)
}

// isAsking reports whether the client asks, and the server has been seen to answer at once.
func (c *conversation) isAsking() bool { return c[tcp.Down].eager && !c[tcp.Up].responds() }

// A suspect is a pause that broke its side's habit. It is a stall if more than its allowance stays unexplained.
type suspect struct {
	pause
	*rules
	allowance time.Duration
	// waitedFor is the link, perhaps of another bot, whose packet the game was waiting for, or "".
	waitedFor blame.Party
	// unsure says that a healthy connection may be silent in just this way.
	unsure bool
}

// suspects takes the sides' pauses, learns from those that are their way, and returns the rest.
func (c *conversation) suspects(explained []blame.Interval, now time.Duration) []suspect {
	client, server := &c[tcp.Up], &c[tcp.Down]
	for i := range server.pauses {
		p := &server.pauses[i]
		keptSending := p.prompts >= ignoredPrompts || p.prompts >= 2 && !client.responds()
		p.ignoring = p.prompted && keptSending || p.owed && p.wasEager && !client.responds()
	}
	return slices.Concat(server.suspects(explained, now), client.suspects(explained, now))
}

func (s *side) suspects(explained []blame.Interval, now time.Duration) (suspects []suspect) {
	pauses, life := s.pauses, now-s.began
	s.pauses = nil
	for i := range pauses {
		pauses[i].own = pauses[i].Outside(explained)
	}
	pauses = slices.DeleteFunc(pauses, func(p pause) bool { return p.own <= Noticeable })
	slices.SortFunc(pauses, func(a, b pause) int { return cmp.Compare(a.own, b.own) })

	proven, inCadence := max(s.longestRun, s.runTurns) >= provenTurns, s.inCadence+s.cadence()
	steady := inCadence > 0 && inCadence >= min(steadyFor, life/steadyShare)
	habit, usual := &s.turns, s.usual
	if !steady {
		habit, usual = &s.slowTurns, s.slowTurns.limit
	}
	// Pauses that run on from its usual turns are usual too. Without a cadence, so are the shorter half.
	var unusual []pause
	for i, p := range pauses {
		if p.fromShort && p.own <= usual() {
			s.strays++
		}
		if p.open || p.hungUp || steady && proven || p.own > usual() && (steady || 2*i >= len(pauses)) {
			unusual = append(unusual, p)
		} else {
			habit.add(p.own)
		}
		if !p.open && !p.hungUp && (!steady || p.isIdle()) {
			s.idle = [2]time.Duration{max(s.idle[0], p.own), max(s.idle[1], min(s.idle[0], p.own))}
			s.rested += p.own
		}
		if !p.open && !p.ignoring && p.fromCadence && !p.toCadence {
			s.toRest = max(s.toRest, p.own)
		}
	}
	for _, p := range append(unusual, s.takeLateResends(explained)...) {
		if allowance, broke := s.allowance(p, steady, life); broke {
			suspects = append(suspects, suspect{pause: p, rules: s.rules, allowance: max(allowance, s.rules.least)})
		}
	}
	if s.slow != nil {
		late := s.slow.suspects()
		if s.rules.party == blame.Server { // A client's slow tick may be no more than a heartbeat.
			suspects = append(suspects, late...)
		}
	}
	return suspects
}

// isIdle reports whether a steady side's pause looks like rest. A frozen side sends nothing, and then
// takes up its cadence again. One that rests shows signs of life, or sends a packet now and then.
func (p pause) isIdle() bool {
	return !p.early && !p.ignoring && (p.alive || !p.fromCadence && !p.toCadence)
}

// limit is the longest turn that is the side's way. A few turns tell little of the rare ones of a side that sends at random.
func (s *side) limit(steady bool) time.Duration {
	usual, random := s.usual(), s.strays >= 3 && float64(s.strays) >= s.turns.n/50
	if !steady {
		usual, random = s.slowTurns.limit(), s.slowTurns.deviation() > s.slowTurns.mean()/10
	}
	if random {
		return 2 * usual
	}
	return usual
}

// allowance is how long the pause may be, unless it breaks no habit.
func (s *side) allowance(p pause, steady bool, life time.Duration) (allowance time.Duration, broke bool) {
	switch {
	case p.hungUp:
		return 0, p.open || !p.early
	case !steady && s.slowTurns.n >= habitBeats:
		return s.limit(steady), p.owed && !p.early
	case !steady || p.early:
		// Too little is known to judge it, unless the server never came to serve.
		return 3 * s.idle[0], p.open && (p.ignoring || s.gaps.Packets == 0 && s.rules.party == blame.Server)
	case p.ignoring:
		return s.limit(steady), true
	case s.idle[1] > 0 && s.rested > life/restingShare:
		return 0, false
	}
	rest := s.idle[1]
	if p.open { // It may have begun another rest.
		rest = max(rest, min(s.toRest, s.idle[0]))
	}
	return max(s.limit(steady), rest*3/2), p.owed && p.fromCadence && p.toCadence && (p.open || !p.alive)
}
