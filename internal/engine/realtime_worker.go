package engine

import (
	"context"
	"runtime"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/host"
	"github.com/loadbot-project/loadbot/internal/host/probe"
)

// A realtimeWorker is a worker on the real clock.
type realtimeWorker struct {
	*worker
	clock *Stopwatch
	// stopped is when the run was cut short, or Never.
	stopped time.Duration
	effort  effort
	// dealt counts its bots, for the crew.
	dealt int
}

func (w *realtimeWorker) run(ctx context.Context) {
	defer close(w.ended)
	// After a stall, the first packet may be the server's goodbye, and the frames that were missed must still count.
	w.noteOverdue = func(s *botState) {
		if now := w.clock.Now(); s.due <= now {
			w.noteFrame(s, now)
		}
	}
	var began, publishAt time.Duration
	deadline := driver.Never
	for (w.busy() || w.engine.config.Steerable && began < w.end) && began < deadline {
		period := w.clock.Now() - began
		began += period
		if deadline == driver.Never && ctx.Err() != nil {
			w.cutShort(began)
			deadline = began + drainPeriod
		}
		// A packet that is due before the middle of the next slot is nearer to this one.
		w.pass(min(period, 2*slot) / 2)
		if w.engine.config.Progress != nil && began >= publishAt {
			w.collector.Publish(began)
			publishAt = began + progressEvery
		}
		w.errands.run(w.clock)
		if w.clock.Now()-began >= slot {
			runtime.Gosched() // A worker with no time to sleep still lets the others run.
		}
		now := w.clock.Now()
		if began < w.end {
			w.effort.notePass(began, now)
		}
		host.Rest(began, now, slot)
	}
	w.abandon(began)
}

func (w *realtimeWorker) cutShort(now time.Duration) {
	w.end, w.stopped = min(w.end, now), now
	for _, mb := range w.matches {
		for i := range mb.bots {
			mb.bots[i].cutShort(now)
		}
	}
}

// pass does what has come due, and sends the packets that will be within the lookahead.
func (w *realtimeWorker) pass(lookahead time.Duration) {
	polled := w.poll()
	now := polled
	for i, mb := range w.matches {
		if i+1 < len(w.matches) {
			w.matches[i+1].prefetch(now)
		}
		if mb.paths.HasStreams() {
			w.profiler.Label(probe.Links)
			mb.paths.PollStreams(w.clock.Now)
			now = w.clock.Now()
			mb.paths.AdvanceStreams(now + lookahead)
		}
		if min(mb.next(), mb.paths.NextUp()-lookahead) > now && !mb.woken.Load() {
			continue
		}
		now = w.clock.Now()
		if now-polled > slot {
			runtime.Gosched() // A host may be waiting for this core, and its ticks would pass for late.
			polled = w.poll()
			now = w.clock.Now()
		}
		// Packets that have waited out a stall bring its samples, so it must be known first.
		if first := mb.timers.first(); first.at < now {
			w.noteWait(&mb.bots[first.entry], now)
		}
		w.profiler.Label(probe.Bots)
		for due := mb.paths.NextDown(); due <= now; due = mb.paths.NextDown() {
			entry, packet := mb.paths.PopDown()
			mb.bots[entry].prefetch(prefetcher.PrefetchReceive)
			mb.bots[entry].receive(due, packet)
		}
		latest := now // that a bot has been told, and so may have sent at
		if mb.woken.Load() {
			mb.wake(w.clock.Now)
			latest = w.clock.Now()
		}
		for first := mb.timers.first(); first.at <= now; first = mb.timers.first() {
			mb.bots[first.entry].prefetch(prefetcher.PrefetchAdvance)
			latest = w.clock.Now()
			w.step(&mb.bots[first.entry], latest)
		}
		w.profiler.Label(probe.Links)
		for mb.paths.NextUp() <= latest+lookahead {
			mb.releaseUp()
		}
	}
}

func (w *realtimeWorker) poll() (began time.Duration) {
	w.profiler.Label(probe.Links)
	began = w.clock.Now()
	w.station.Poll()
	return began
}

// step runs a bot, at most once a pass however far behind its bot is.
func (w *realtimeWorker) step(s *botState, now time.Duration) {
	w.noteFrame(s, now)
	s.step(now)
	if s.active() && s.due <= now {
		s.schedule(now + 1)
	}
}

// noteFrame records how late a frame began. A playing bot that is very late
// catches up in one call, but each frame that it missed is counted, at the time
// when it was due, or a stall would pass for a single bad sample.
func (w *realtimeWorker) noteFrame(s *botState, now time.Duration) {
	due := s.due
	w.longestStall = max(w.longestStall, now-due)
	w.noteWait(s, now)
	if due >= w.end {
		return
	}
	frame := max(s.group.Client.Frame, s.tick)
	w.effort.current.covered += frame
	for ; due <= now; due += frame {
		s.recorder.Count(metric.BotFrames, due, 1)
		s.recorder.Observe(metric.BotLateness, due, metric.Ms(now-due))
		if now-due > s.tick {
			s.recorder.Count(metric.FramesLate, due, 1)
		}
		if s.stage != playing {
			break
		}
	}
}
