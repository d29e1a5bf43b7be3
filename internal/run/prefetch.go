package run

import (
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/prefetch"
)

// A prefetcher is a bot that can ask for its memory before a call needs it.
// Only the real clock lets that memory go cold, so the virtual one never asks.
type prefetcher interface {
	Prefetch()
	PrefetchAdvance()
	PrefetchReceive()
}

type noPrefetch struct{}

func (noPrefetch) Prefetch()        {}
func (noPrefetch) PrefetchAdvance() {}
func (noPrefetch) PrefetchReceive() {}

func prefetcherOf(bot driver.Bot) prefetcher {
	if p, ok := bot.(prefetcher); ok {
		return p
	}
	return noPrefetch{}
}

// prefetch asks for the first seat that is due.
func (q *squad) prefetch(now time.Duration) {
	if first := q.agenda.first(); first.at <= now {
		q.seats[first.entry].prefetch()
	}
}

// prefetch asks for the seat and its bot, and returns the bot to ask for more.
func (s *seat) prefetch() prefetcher {
	prefetch.Value(s)
	s.memory.Prefetch()
	prefetch.Value(s.figures)
	return s.memory
}
