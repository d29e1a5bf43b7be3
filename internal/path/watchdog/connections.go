package watchdog

import (
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
)

const mayBeDone = "the server fell silent on one connection while others went on, and loadbot cannot tell whether that one hung or had done its job"

// connections judges a bot's TCP connections and HTTP routes one by one, so that one that answers cannot hide another that hangs.
type connections struct {
	// all holds those that are open, and those that have closed with pauses to judge.
	all []*Conn
	// several says that two have been open at once. Until then, all of TCP is one conversation.
	several bool
	routes  map[string]*route
	// slow holds the noticeable waits for an answer, and found those that hung, until they are judged.
	slow  []blame.Interval
	found []suspect
}

func (cs *connections) add(c *Conn) {
	cs.all = slices.DeleteFunc(cs.all, (*Conn).isDone)
	cs.several = cs.several || len(cs.all) > 0
	cs.all = append(cs.all, c)
}

func (c *Conn) isDone() bool {
	return c.closed && (c.talk == nil || len(c.talk[tcp.Down].pauses) == 0)
}

// sent adds a write to the connection's own conversation. HTTP needs none, since its requests tell more.
func (c *Conn) sent(d tcp.Direction, at time.Duration) {
	w := c.watchdog
	if c.http || c.closed || w.owner == nil || !c.apart.several {
		return
	}
	if c.talk == nil {
		c.talk = new(conversation)
		c.talk.restart(at)
	}
	own := &c.talk[d]
	if last := w.sides[d].lastPrompt; d == tcp.Down && own.prompts == 0 && at-last < beatLength && w.sides[d].prompts > 0 {
		own.prompt(last) // It pushes here what it was asked for on another connection.
	}
	own.gaps.Packets++
	own.send(at)
	if len(own.pauses) >= pausesMax {
		w.judge(at)
	}
}

// Took says that bytes have left the link, and reached the end that a direction leads to.
func (c *Conn) Took(d tcp.Direction, at time.Duration) {
	if c.talk != nil {
		c.talk[1-d].prompt(at)
	}
	switch r := &c.request; {
	case r.route == nil:
	case d == tcp.Down:
		r.heard = at
	case !r.over:
		r.arrived = at
	}
}

// Closed says that either end has closed the connection.
func (c *Conn) Closed(at time.Duration) {
	w := c.watchdog
	c.end(at, Noticeable) // A client that gives up has waited for too long.
	if w.owner != nil && len(c.apart.slow)+len(c.apart.all) >= pausesMax {
		w.judge(at)
	}
}

func (c *Conn) end(now, least time.Duration) {
	c.endRequest(now, least)
	if c.talk != nil {
		c.talk[tcp.Down].stop(now)
	}
	c.closed = true
}

// judgeApart takes the suspects of the bot's whole traffic. It adds the server's from each connection and
// route, and takes out those that come only of mixing polls with a game that rests.
func (w *Watchdog) judgeApart(whole []suspect, explained []blame.Interval, now time.Duration) []suspect {
	cs := w.apart
	if cs == nil {
		return whole
	}
	found, seen := cs.found, cs.slow
	for _, c := range cs.all {
		if c.talk == nil {
			continue
		}
		for _, s := range c.talk.suspects(explained, now) {
			if s.Outside(explained) > s.allowance {
				seen = append(seen, s.Interval)
			}
			// A login is over sooner.
			if s.party != blame.Server || !s.fromCadence || s.From-c.talk[tcp.Down].began < habitAfter {
				continue
			}
			if !s.prompted || s.prompts < ignoredPrompts {
				s.allowance, s.unsure = max(s.allowance, hangMin), w.mayBeDone(c, s)
			}
			found = append(found, s)
		}
	}
	if len(cs.routes) > 0 && w.streams.datagramAt == 0 {
		whole = slices.DeleteFunc(whole, func(s suspect) bool {
			// A client that polls falls silent while a link holds up its one request.
			doubtful := !s.hungUp && (s.party == blame.Server || w.isLossy() && !s.open)
			overlaps := func(i blame.Interval) bool { return i.From < s.Until && s.From < i.Until }
			return doubtful && slices.ContainsFunc(cs.all, func(c *Conn) bool { return c.knownAt(s.From) }) && !slices.ContainsFunc(seen, overlaps)
		})
	}
	cs.all, cs.found, cs.slow = slices.DeleteFunc(cs.all, (*Conn).isDone), nil, nil
	return append(whole, found...)
}

// knownAt reports whether the connection had been judged apart for long enough to have a habit, or for most of the life.
func (c *Conn) knownAt(at time.Duration) bool {
	return c.talk != nil && at-c.talk[tcp.Down].began >= min(habitAfter, (at-c.watchdog.joined)/2)
}

// mayBeDone reports whether a connection on which the client did not keep sending may be silent in good health:
// play has moved to another or goes on there, or TLS hides that it holds a long poll.
func (w *Watchdog) mayBeDone(c *Conn, s suspect) bool {
	return c.tls || w.streams.datagramAt > s.From || slices.ContainsFunc(w.apart.all, func(other *Conn) bool {
		if other == c || other.talk == nil {
			return false
		}
		tookOver := (other.resumed - s.From).Abs() <= otherFlowWithin
		return tookOver || !s.ignoring && other.talk.pace() <= playEvery
	})
}

func (cs *connections) hasPaused(now time.Duration) bool {
	return cs != nil && (len(cs.found) > 0 || slices.ContainsFunc(cs.all, func(c *Conn) bool {
		return c.request.isWaiting() && now-c.request.arrived > hangMin || c.talk != nil && c.talk.hasPaused(now)
	}))
}

// clone is for a copy of the watchdog. It shares the routes, which only packets change.
func (cs *connections) clone(w *Watchdog) *connections {
	if cs == nil {
		return nil
	}
	twin := &connections{routes: cs.routes, slow: slices.Clone(cs.slow), found: slices.Clone(cs.found)}
	for _, c := range cs.all {
		c = new(*c)
		c.watchdog, c.apart = w, twin
		if c.talk != nil {
			c.talk = new(c.talk.clone())
		}
		twin.all = append(twin.all, c)
	}
	return twin
}
