package engine

import (
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// A squad is the bots of one match, with the packets on their links. Squads
// share nothing, so the order in which they run changes no figure.
type squad struct {
	worker *worker
	paths  path.Bundle
	timers timerQueue // of the seats
	seats  []seat
	// present counts the seats that are not gone.
	present int
	// counterpart is the match on the virtual clock, or the scheduler of the programs.
	counterpart counterpart
	// woken says that a seat may be woken.
	woken atomic.Bool
}

// newSquad seats the players of a match and makes their first lives. The match is nil unless it is hosted.
func (w *worker) newSquad(number int, m *match) error {
	c := &w.engine.config
	first, end := c.Players(number)
	size := end - first
	q := &squad{
		worker: w, paths: path.NewBundle(w.station, size), timers: newTimerQueue(size),
		seats: make([]seat, size), present: size,
	}
	for i := range q.seats {
		s := &q.seats[i]
		s.squad, s.entry, s.number, s.tick = q, i, first+i, c.Tick
		s.groupIndex = c.GroupOf(s.number)
		s.group = &c.Groups[s.groupIndex]
		server := -1
		if m != nil {
			s.server = m.target
		} else if c.Lineup.Servers > 0 {
			server = c.ServerOf(s.number, c.Lineup.Servers)
			s.server, s.process = c.Fleet.Servers[server].Target, c.Fleet.Servers[server].Process
		}
		s.figures = w.collector.Bot(s.number, s.groupIndex, server)
		s.recorder = c.Observe(s.figures, s.group.Name)
		if t := c.Tracer; t != nil && t.Bot == s.number {
			s.tracer = t
			if t.Recorder != nil {
				s.recorder = record.Tee{s.recorder, t.Recorder}
			}
		}
		w.profiler.Label(probe.Links)
		q.paths.Init(&s.path, i, s.group.Network, derive(c.Seed, forLink, s.number, 0), s.recorder)
		s.path.OnStreamsClosed = s.noteCleared
		if s.server == nil {
			s.path.OnOpen = s.moveTo
		}
		if len(c.Sources) > 0 {
			s.path.Source = c.Sources[s.number%len(c.Sources)]
		}
		if s.tracer != nil {
			s.path.OnDrop = s.tracer.Drop
		}
		if err := s.beginLife(c.firstStart(s.number)); err != nil {
			return err
		}
	}
	w.squads = append(w.squads, q)
	return nil
}

// next is when the squad's bots or links next have something to do.
func (q *squad) next() time.Duration {
	return min(q.paths.NextUp(), q.paths.NextDown(), q.paths.NextStream(), q.timers.first().at)
}

// releaseUp sends the first packet that has crossed an up link.
func (q *squad) releaseUp() {
	due := q.paths.NextUp()
	q.seats[q.paths.PopUp()].noteCleared(due)
}

// wake advances the bots that have asked for it.
func (q *squad) wake(now func() time.Duration) {
	q.woken.Store(false)
	for i := range q.seats {
		switch s := &q.seats[i]; {
		case !s.woken.Swap(false):
		case s.stage == settingUp:
			s.finishSetup(now())
		case s.active():
			s.advance(now())
			s.reschedule()
		}
	}
}
