package server

import "github.com/loadbot-project/loadbot/internal/base/prefetch"

// prefetchTurns asks for the players, and then for what their turns will touch.
func (m *match) prefetchTurns() {
	for _, p := range m.players {
		prefetch.Value(p)
	}
	for _, p := range m.players {
		prefetch.Value(p.queue.slot(p.queue.next))
		prefetch.Value(m.world.Control(p.seat))
		if end := len(p.journal); end < cap(p.journal) {
			prefetch.Slice(p.journal[end : end+1])
		}
	}
}

func (m *match) prefetchJournals() {
	for _, p := range m.players {
		prefetch.Slice(p.journal)
	}
}
