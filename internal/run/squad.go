package run

import (
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/netem"
)

// A squad is the bots of one match, with the packets on their links. Squads
// share nothing, so the order in which they run changes no figure.
type squad struct {
	worker   *worker
	up, down *netem.Queue[*seat]
	agenda   agenda // of the seats
	seats    []seat
	// present counts the seats that are not gone.
	present int
	// match is nil with a target. On the real clock, it is another goroutine's.
	match *match
	// woken says that a seat may be woken.
	woken atomic.Bool
}

// newSquad seats the players of a match, opens their sockets and makes their first lives.
func (w *worker) newSquad(number int, m *match) error {
	first, end := w.roster.players(number)
	size := end - first
	q := &squad{
		worker:  w,
		up:      netem.NewQueue[*seat](size * linkPacketsMax),
		down:    netem.NewQueue[*seat](size * linkPacketsMax),
		agenda:  newAgenda(size),
		seats:   make([]seat, size),
		present: size,
		match:   m,
	}
	for i := range q.seats {
		s := &q.seats[i]
		s.squad, s.entry, s.number, s.tick = q, i, first+i, w.profile.Server.Tick
		s.groupIndex = w.roster.group(s.number)
		s.group = &w.profile.Groups[s.groupIndex]
		s.up, s.down = s.group.Network.Links(derive(w.profile.Seed, forLink, s.number, 0))
		if err := s.connect(); err != nil {
			return err
		}
		s.startRecording()
		s.beginLife(w.roster.firstStart(s.number))
	}
	w.squads = append(w.squads, q)
	return nil
}

// connect opens the seat's socket.
func (s *seat) connect() (err error) {
	w := s.squad.worker
	w.profiler.Label(probe.Links)
	if m := s.squad.match; m != nil {
		s.socket, err = w.station.Dial(m.socket.Addr(), s)
		return socketError(err)
	}
	s.target = w.targets[w.roster.target(s.number, len(w.targets))]
	socket, err := w.station.Dial(s.target.addr, s)
	if err != nil {
		return s.target.dialError(err)
	}
	s.socket = socket
	return nil
}

// next is when the squad's bots or links next have something to do.
func (q *squad) next() time.Duration {
	return min(q.up.Next(), q.down.Next(), q.agenda.first().at)
}
