package serve

import (
	"cmp"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// A seat ties an address to a match.
type seat struct {
	match *match
	// budget belongs to the reader.
	budget budget
	// taken and vacated belong to the match's worker. Vacated keeps packets that
	// were on their way from seating a player whom the lobby has forgotten.
	taken, vacated bool
}

// The lobby knows who sits in which match. The reader alone seats players, and
// the worker of a match alone vacates its seats.
type lobby struct {
	matchSize, maxPlayers int
	workers               []*worker

	mu    sync.Mutex
	seats map[netip.AddrPort]*seat
	// open lists the matches with room. The first is filled first, so that
	// players meet, and matches that are not needed can run empty.
	open []*match
	// opened counts the matches so far, and running those that have players.
	opened, running int
	// peak is the most players that there have been at once.
	peak int
}

// find returns the seat of an address. Without one, it says whether there is room.
func (l *lobby) find(from netip.AddrPort) (_ *seat, room bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.seats[from], len(l.seats) < l.maxPlayers
}

// seat gives an address a seat, and its match the packet that earned it. If
// the match's worker is too far behind to take the packet, it does neither,
// since a match cannot vacate a seat that it never heard of.
func (l *lobby) seat(now time.Duration, from netip.AddrPort, packet []byte) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := &seat{}
	if len(l.open) > 0 {
		s.match = l.open[0]
	} else {
		idlest := slices.MinFunc(l.workers, func(a, b *worker) int { return cmp.Compare(a.load, b.load) })
		s.match = &match{number: l.opened, worker: idlest}
	}
	m := s.match
	if !m.worker.enqueue(s, now, from, packet) {
		return false
	}
	if m.players == 0 {
		l.open = append(l.open, m)
		l.opened++
		l.running++
		m.worker.load++
	}
	l.seats[from] = s
	l.peak = max(l.peak, len(l.seats))
	m.players++
	if m.players == l.matchSize {
		l.open = slices.Delete(l.open, 0, 1)
	}
	return true
}

// vacate frees the seat that an address holds in m, and returns it, or nil if
// it holds none. Once it reports m empty, nobody is seated there again.
func (l *lobby) vacate(m *match, addr netip.AddrPort) (_ *seat, empty bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.seats[addr]
	if s == nil || s.match != m {
		return nil, false
	}
	delete(l.seats, addr)
	if m.players == l.matchSize {
		l.open = append(l.open, m)
	}
	m.players--
	if m.players == 0 {
		l.open = slices.DeleteFunc(l.open, func(other *match) bool { return other == m })
		l.running--
		m.worker.load--
	}
	return s, m.players == 0
}

func (l *lobby) load() Load {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Load{Players: len(l.seats), Matches: l.running}
}
