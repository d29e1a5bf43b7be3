package engine

import (
	"time"

	"github.com/loadbot-project/loadbot/internal/base/prefetch"
	"github.com/loadbot-project/loadbot/internal/engine/flight"
)

// A prefetcher is a bot that can ask for its memory before a call needs it.
// Only the real clock lets that memory go cold, so the virtual one never asks.
type prefetcher interface {
	Prefetch()
	PrefetchAdvance()
	PrefetchReceive()
}

// prefetch asks for the first bot that is due.
func (mb *matchBots) prefetch(now time.Duration) {
	if first := mb.timers.first(); first.at <= now {
		mb.bots[first.entry].prefetch(nil)
	}
}

// prefetch asks for the state and its bot, and then for more, unless that is nil.
func (s *botState) prefetch(more func(prefetcher)) {
	prefetch.Value(s)
	prefetch.Value(s.figures)
	recorder, recorded := s.listener.(*flight.Recorder)
	recorder.Prefetch()
	if bot, ok := s.bot.(prefetcher); ok {
		bot.Prefetch()
		if more != nil {
			more(bot)
		}
	}
	if recorded && more != nil {
		recorder.PrefetchTape()
	}
}
