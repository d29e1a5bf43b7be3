//go:build linux

package vclock

import (
	"errors"
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A thread that has not parked after a nap is looked at through /proc. The long nap
// outlasts the kernel's tick, which makes its timer cheap. The short one is for the
// next so many turns after a thread has ended or strayed.
const (
	longNap    = 5 * time.Millisecond
	shortNap   = 100 * time.Microsecond
	jumpyTurns = 32
	// cancelGrace is how long a call of Run may still take once it is cancelled.
	cancelGrace = time.Second
)

// errExited ends a Run whose first process has gone.
var errExited = errors.New("exited")

// ErrNoAnswer is in the error for a program that kept its turn for longer than Config.Timeout.
var ErrNoAnswer = errors.New("stopped answering")

// takeTurns lets the threads run, one at a time, until none is due.
func (p *Program) takeTurns() error {
	s := p.memory.shared
	for {
		if err := p.awaitStrays(); err != nil {
			return err
		}
		p.takeEvents()
		if next := s.next(); next >= 0 && s.now < s.horizon {
			if err := p.giveTurn(next); err != nil {
				return err
			}
			continue
		}
		moved := p.streams.pump()
		if moved.input {
			s.activity.Add(1)
		}
		// A stray may have been waiting for room in a pipe.
		if !moved.input && (!moved.output || len(p.strays) == 0) {
			p.reschedule(false)
			return nil
		}
		if err := p.checkTimeout(); err != nil {
			return err
		}
	}
}

// dueAt is when a parked thread should have a turn.
func (s *shared) dueAt(t *thread) time.Duration {
	if t.signals != s.signals.Load() || t.polls != 0 && t.activity != s.activity.Load() {
		return 0
	}
	return t.deadline
}

// next picks the thread that has waited longest of those that are due, or returns -1.
// Signals are offered to the oldest thread first, as the kernel offers them to the main one.
func (s *shared) next() int {
	first, threads := -1, s.listed()
	for i := range threads {
		switch t := &threads[i]; {
		case t.state.Load() != parked:
		case t.signals != s.signals.Load():
			return i
		case s.dueAt(t) <= s.now && (first < 0 || t.ticket < threads[first].ticket):
			first = i
		}
	}
	return first
}

// reschedule finds the deadline. Whether a stray was woken takes a Run to find out.
func (p *Program) reschedule(poked bool) {
	s := p.memory.shared
	p.deadline = driver.Never
	if poked && len(p.strays) > 0 {
		p.deadline = 0
	}
	threads := s.listed()
	for i := range threads {
		if t := &threads[i]; t.state.Load() == parked {
			p.deadline = min(p.deadline, s.dueAt(t))
		}
	}
	p.deadline = max(p.deadline, s.now.Truncate(time.Microsecond))
}

// giveTurn wakes a thread and waits for it to park. If it is slow to, it is a stray.
func (p *Program) giveTurn(index int) error {
	s := p.memory.shared
	t, nap := &s.threads[index], longNap
	if p.jumpy > 0 {
		p.jumpy--
		nap = shortNap
	}
	if p.core != nil {
		for len(p.placements) <= index {
			p.placements = append(p.placements, placement{})
		}
		p.core.fetch(t.tid.Load(), &p.placements[index])
	}
	s.turn.Store(int32(index))
	t.state.Store(running)
	wakeFutex(&t.state)
	for {
		bell := s.bell.Load()
		if t.state.Load() != running {
			return nil
		}
		if !awaitFutex(&s.bell, bell, nap) {
			continue
		}
		switch tid := t.tid.Load(); {
		case tid != 0:
			p.watch(tid)
			return nil
		case hasEnded(t.pid): // before the new thread could start
			t.state.Store(free)
		}
		if err := p.checkTimeout(); err != nil {
			return err
		}
	}
}

func (p *Program) checkTimeout() error {
	limit := p.config.Timeout
	select {
	case <-p.config.Cancel:
		limit = min(limit, cancelGrace)
	default:
	}
	if p.began.Elapsed() > limit {
		return fmt.Errorf("%w: it ran for %s of real time without waiting", ErrNoAnswer, units.FormatDuration(limit))
	}
	return nil
}
