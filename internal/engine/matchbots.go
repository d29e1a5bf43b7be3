package engine

import (
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/netem"
)

// A matchBots is the bots of one match, with the packets on their links. Matches
// share nothing, so the order in which they run changes no figure.
type matchBots struct {
	worker *worker
	paths  path.Bundle
	timers timerQueue // of the bots
	bots   []botState
	// present counts the bots that are not gone.
	present int
	// counterpart is the match on the virtual clock, or the scheduler of the programs.
	counterpart counterpart
	// woken says that a bot may be woken.
	woken atomic.Bool
}

// newMatchBots places the players of a match and makes their first lives. The match is nil unless it is hosted.
func (w *worker) newMatchBots(number int, m *match) error {
	c := &w.engine.config
	first, end := c.Players(number)
	mb := w.emptyMatchBots(end - first)
	for i := range mb.bots {
		group := c.GroupOf(first + i)
		g := &c.Groups[group]
		s := mb.place(i, place{number: first + i, group: group, rank: first + i - g.First, first: g.First, network: g.Network}, m)
		if err := s.beginLife(c.firstStart(s.number)); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) emptyMatchBots(size int) *matchBots {
	mb := &matchBots{
		worker: w, paths: path.NewBundle(w.station, size), timers: newTimerQueue(size),
		bots: make([]botState, size), present: size,
	}
	w.matches = append(w.matches, mb)
	return mb
}

// A place is who a bot is.
type place struct {
	number, group int
	// rank counts the bots before it in the group. Those from the number first up to it are all of the group.
	rank, first int
	network     *netem.Network
}

// place sets up the bot at an entry, which has no life yet.
func (mb *matchBots) place(i int, p place, m *match) *botState {
	w, c, s := mb.worker, &mb.worker.engine.config, &mb.bots[i]
	s.matchBots, s.entry, s.number, s.tick = mb, i, p.number, c.Tick
	s.groupIndex, s.group = p.group, &c.Groups[p.group]
	s.rank, s.first, s.withdrawAt = p.rank, p.first, driver.Never
	server := -1
	if m != nil {
		s.server = m.target
	} else if c.Lineup.Servers > 0 {
		server = c.ServerOf(s.number, c.Lineup.Servers)
		s.server, s.process = c.Fleet.Servers[server].Target, c.Fleet.Servers[server].Process
	}
	s.figures = w.collector.Bot(s.number, s.groupIndex, server)
	s.recorder = c.Observe(s.figures, s.group.Name)
	listener := s.addListeners()
	w.profiler.Label(probe.Links)
	mb.paths.Init(&s.path, i, p.network, derive(c.Seed, forLink, s.number, 0), s.recorder)
	s.path.OnStreamsClosed, s.path.Listener = s.noteCleared, listener
	if s.server == nil {
		s.path.OnOpen = s.moveTo
	}
	if c.Tap != nil {
		s.path.Tap = c.Tap(s.number)
	}
	if len(c.Sources) > 0 {
		s.path.Source = c.Sources[s.number%len(c.Sources)]
	}
	return s
}

// next is when the match's bots or links next have something to do.
func (mb *matchBots) next() time.Duration {
	return min(mb.paths.NextUp(), mb.paths.NextDown(), mb.paths.NextStream(), mb.timers.first().at)
}

// releaseUp sends the first packet that has crossed an up link.
func (mb *matchBots) releaseUp() {
	due := mb.paths.NextUp()
	mb.bots[mb.paths.PopUp()].noteCleared(due)
}

// wake advances the bots that have asked for it.
func (mb *matchBots) wake(now func() time.Duration) {
	mb.woken.Store(false)
	for i := range mb.bots {
		switch s := &mb.bots[i]; {
		case !s.woken.Swap(false):
		case s.stage == settingUp:
			s.finishSetup(now())
		case s.active():
			at := now()
			mb.worker.noteWait(s, at)
			s.advance(at)
			s.reschedule()
		}
	}
}
