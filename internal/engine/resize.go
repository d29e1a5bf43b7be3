package engine

import (
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/host"
	"github.com/loadbot-project/loadbot/netem"
)

// A group that shrinks keeps the places of the bots that it has withdrawn, with their
// numbers and rows of data, and fills those first when it grows. So a run that is
// steered up and down holds no more than it did at its largest.

// A steeredGroup is how a group stands after the orders so far.
type steeredGroup struct {
	// The bots ranked from bots to just before places are withdrawn.
	bots, places int
	network      *netem.Network
}

// steered is what the orders so far have made of the roster.
type steered struct {
	groups []steeredGroup
	// The last bots to get places are of lastGroup, and have the numbers from first to just before end.
	lastGroup, first, end int
}

func newSteered(r *Roster) steered {
	s := steered{end: r.Bots()}
	for i, g := range r.Groups {
		s.groups = append(s.groups, steeredGroup{bots: g.End - g.First, places: g.End - g.First, network: g.Network})
		if g.End > g.First {
			s.lastGroup, s.first = i, g.First
		}
	}
	return s
}

// A resize takes a group from one size to another, a bot at a time.
type resize struct {
	group, from, to int
	at, over, step  time.Duration
}

// newResize keeps the pace at which the group's bots first joined, unless that would take longer than they did.
func (r *Roster) newResize(o Order, from int) resize {
	g, to := &r.Groups[o.Group], *o.Bots
	steps := max(g.End-g.First, to-from, from-to, 1)
	return resize{group: o.Group, from: from, to: to, at: o.At, over: g.JoinOver, step: g.JoinOver / time.Duration(steps)}
}

// turn is when the bot of this rank comes or goes.
func (r resize) turn(rank int, now time.Duration) time.Duration {
	wait := r.step * time.Duration(max(rank-r.from, r.from-1-rank))
	if kept := min(r.from, r.to); rank < kept { // It comes only if it was lost.
		wait = r.over / time.Duration(kept) * time.Duration(rank)
	}
	return max(r.at+wait, now)
}

// obey hands an order on to the workers.
func (c *crew) obey(o Order) error {
	g := &c.steered.groups[o.Group]
	if o.Network != nil {
		network := o.Network.Postponed(o.At)
		g.network = network
		c.tellBots(o.Group, func(s *botState, now time.Duration) { s.switchNetwork(now, network) })
	}
	if o.Bots == nil {
		return nil
	}
	change := c.engine.config.newResize(o, g.bots)
	g.bots = change.to
	c.tellBots(o.Group, func(s *botState, now time.Duration) {
		switch {
		case s.rank < change.to:
			s.recall(change.turn(s.rank, now))
		case s.rank < change.from:
			s.withdraw(change.turn(s.rank, now))
		}
	})
	return c.addBots(change)
}

func (c *crew) tellBots(group int, tell func(s *botState, now time.Duration)) {
	for _, w := range c.workers {
		c.send(w, group, func(now time.Duration) {
			for _, mb := range w.matches {
				for i := range mb.bots {
					if s := &mb.bots[i]; s.groupIndex == group {
						tell(s, now)
					}
				}
			}
		})
	}
}

// send gives a worker an errand that concerns a group.
func (c *crew) send(w *realtimeWorker, group int, do errand) {
	steering := c.engine.config.Steering
	steering.countJoining(group, 1)
	w.errands.put(func(now time.Duration) {
		do(now)
		steering.countJoining(group, -1)
	})
}

// addBots makes the places that the group lacks. It fills up the last match before it opens another.
func (c *crew) addBots(change resize) error {
	config, st := &c.engine.config, &c.steered
	g := &st.groups[change.group]
	if g.places >= change.to {
		return nil
	}
	if st.lastGroup != change.group {
		st.lastGroup, st.first = change.group, st.end
	}
	next := place{number: st.end, group: change.group, rank: g.places, first: st.first, network: g.network}
	st.end, g.places = st.end+change.to-g.places, change.to
	if err := c.addMatches(config.MatchOf(st.end-1) + 1); err != nil {
		return err
	}
	for next.number < st.end {
		number, first := config.MatchOf(next.number), next
		size := min((number+1)*config.MatchSize, st.end) - first.number
		w, m := c.lightestWorker(size), c.hosted[number]
		c.send(w, change.group, func(now time.Duration) { w.addBots(first, size, m, change, now) })
		next.number, next.rank = next.number+size, next.rank+size
	}
	return nil
}

// addMatches brings the run to so many matches, and returns when those that are hosted are open.
func (c *crew) addMatches(matches int) error {
	if err := c.hire(matches); err != nil {
		return err
	}
	c.start()
	e, known := c.engine, len(c.hosted)
	if len(c.hosts) == 0 {
		return nil
	}
	var opening sync.WaitGroup
	opened, errs := make([]*match, matches-known), make([]error, matches-known)
	for i := range opened {
		h, number := c.lightestHost(), known+i
		opening.Add(1)
		h.errands.put(func(now time.Duration) {
			defer opening.Done()
			tick := e.config.Tick
			opened[i], errs[i] = e.newMatchAt(number, now.Truncate(tick)+tick+host.Phase(number, tick), h.station)
			if errs[i] == nil {
				h.Add(opened[i].Match)
			}
		})
	}
	opening.Wait()
	for i, m := range opened {
		if errs[i] != nil {
			return errs[i]
		}
		c.hosted[known+i] = m
	}
	return nil
}

// addBots places so many bots of one match, of which the first is given.
func (w *worker) addBots(first place, size int, m *match, change resize, now time.Duration) {
	mb := w.emptyMatchBots(size)
	for i := range mb.bots {
		p := first
		p.number, p.rank = first.number+i, first.rank+i
		s := mb.place(i, p, m)
		s.awaitLife(change.turn(p.rank, now) + w.engine.config.stagger(p.number, 0))
	}
}

// withdraw has the bot leave at the given time, and stay away. One that has begun
// to join is left to get in or fail, or a server that turns bots away could go unnoticed.
func (s *botState) withdraw(at time.Duration) {
	s.withdrawAt, s.recallAt = at, 0
	switch {
	case s.stage == waiting && s.retries == 0:
		s.dismiss(false)
	case s.stage == playing:
		s.limit = s.playsUntil()
	}
	s.reschedule()
}

// recall undoes withdraw. A bot that has gone, for whatever reason, comes back as a new player, at the given time.
func (s *botState) recall(at time.Duration) {
	s.withdrawAt = driver.Never
	switch {
	case s.stage == playing:
		s.limit = s.playsUntil()
	case s.stage > playing && s.retryAt == 0:
		s.recallAt = at + s.matchBots.worker.engine.config.stagger(s.number, s.life+1) + 1
		s.setExpected(true)
	}
	if s.stage == gone {
		s.stage = resting
		s.matchBots.present++
	}
	s.reschedule()
}

func (s *botState) comeBack() {
	start := max(s.recallAt, s.now)
	s.life, s.retries, s.recallAt = s.life+1, 0, 0
	s.awaitLife(start)
}

// setExpected counts the bot as joining, or no longer.
func (s *botState) setExpected(expected bool) {
	switch steering := s.matchBots.worker.engine.config.Steering; {
	case expected && !s.expected:
		steering.countJoining(s.groupIndex, 1)
	case s.expected && !expected:
		steering.countJoining(s.groupIndex, -1)
	}
	s.expected = expected
}

func (s *botState) isWithdrawn() bool { return s.withdrawAt != driver.Never }

func (s *botState) switchNetwork(now time.Duration, network *netem.Network) {
	s.path.Switch(now, network, derive(s.matchBots.worker.engine.config.Seed, forLink, s.number, 0))
}
