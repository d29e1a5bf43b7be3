package run

import (
	"context"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/host/probe"
)

// A player is a worker on the real clock.
type player struct {
	*worker
	// stopped is when the run was cut short, or Never.
	stopped time.Duration
	effort  effort
}

func (p *player) run(ctx context.Context) {
	var began, publishAt time.Duration
	deadline := driver.Never
	for p.busy() && began < deadline {
		period := p.clock.now() - began
		began += period
		if deadline == driver.Never && ctx.Err() != nil {
			p.cutShort(began)
			deadline = began + farewell
		}
		// A packet that is due before the middle of the next slot is nearer to this one.
		p.pass(min(period, 2*slot) / 2)
		if p.options.Progress != nil && began >= publishAt {
			p.collector.Publish(began)
			publishAt = began + progressEvery
		}
		if began < p.end {
			p.effort.notePass(began, p.clock.now())
		}
		p.rest(began)
	}
	p.abandon(began)
}

func (p *player) cutShort(now time.Duration) {
	p.end, p.stopped = min(p.end, now), now
	for _, q := range p.squads {
		for i := range q.seats {
			q.seats[i].cutShort(now)
		}
	}
}

// pass does what has come due, and sends the packets that will be within the lookahead.
func (p *player) pass(lookahead time.Duration) {
	polled := p.poll()
	now := polled
	for i, q := range p.squads {
		if i+1 < len(p.squads) {
			p.squads[i+1].prefetch(now)
		}
		if min(q.next(), q.up.Next()-lookahead) > now && !q.woken.Load() {
			continue
		}
		if now = p.clock.now(); now-polled > slot {
			polled = p.poll()
		}
		p.profiler.Label(probe.Bots)
		for q.down.Next() <= now {
			packet, _ := q.down.Pop(now)
			packet.Tag.prefetch(prefetcher.PrefetchReceive)
			packet.Tag.releaseDown(packet)
		}
		if q.woken.Load() {
			p.wake(q)
		}
		for first := q.agenda.first(); first.at <= now; first = q.agenda.first() {
			q.seats[first.entry].prefetch(prefetcher.PrefetchAdvance)
			p.step(&q.seats[first.entry])
		}
		p.profiler.Label(probe.Links)
		for horizon := p.clock.now() + lookahead; q.up.Next() <= horizon; {
			packet, _ := q.up.Pop(horizon)
			packet.Tag.releaseUp(packet)
		}
	}
}

func (p *player) poll() (began time.Duration) {
	p.profiler.Label(probe.Links)
	began = p.clock.now()
	p.station.Poll()
	return began
}

func (p *player) wake(q *squad) {
	q.woken.Store(false)
	for i := range q.seats {
		if s := &q.seats[i]; s.woken.Swap(false) && s.active() {
			s.advance(p.clock.now())
			s.reschedule()
		}
	}
}

// step runs a seat, at most once a pass however far behind its bot is.
func (p *player) step(s *seat) {
	now := p.clock.now()
	p.noteFrame(s, s.due, now)
	s.step(now)
	if s.active() && s.due <= now {
		s.schedule(now + 1)
	}
}

// noteFrame records how late a frame began. A playing bot that is very late
// catches up in one call, but each frame that it missed is counted, at the time
// when it was due, or a stall would pass for a single bad sample.
func (p *player) noteFrame(s *seat, due, now time.Duration) {
	p.longestStall = max(p.longestStall, now-due)
	if due >= p.end {
		return
	}
	frame := max(s.group.Client.Frame, s.tick)
	p.effort.current.covered += frame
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
