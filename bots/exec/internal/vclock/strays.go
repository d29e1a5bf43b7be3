//go:build linux

package vclock

import (
	"fmt"
	"runtime"
	"slices"
)

// A stray is a thread that is not parked: it is starting, working for long,
// ending, or asleep in a call that the library does not replace.
type stray struct {
	task
	// slept is the task's count of sleeps when it was last found asleep, or -1.
	slept int64
}

// watch makes a thread a stray, unless it is one or is parked.
func (p *Program) watch(tid int32) {
	if !p.memory.isParked(tid) && !slices.ContainsFunc(p.strays, func(s *stray) bool { return s.tid == tid }) {
		p.strays = append(p.strays, &stray{task: openTask(tid), slept: -1})
	}
}

func (s *shared) isParked(tid int32) bool {
	threads := s.listed()
	for i := range threads {
		if t := &threads[i]; t.state.Load() == parked && t.tid.Load() == tid {
			return true
		}
	}
	return false
}

// awaitStrays returns once every stray has parked, ended or fallen asleep. As
// one may wake another, that takes a look at all in which none has run.
func (p *Program) awaitStrays() error {
	s := p.memory.shared
	for nap := shortNap; len(p.strays) > 0 || s.spawned.Load() != 0; {
		bell := s.bell.Load()
		state, err := p.lookAtStrays()
		if err != nil {
			return err
		}
		if state == still {
			if s.spawned.Swap(0) == 0 {
				return nil
			}
			p.adoptStrangers()
			continue
		}
		if err := p.checkTimeout(); err != nil {
			return err
		}
		if state == busy {
			runtime.Gosched()
			awaitFutex(&s.bell, bell, nap)
			nap = min(2*nap, longNap)
		}
	}
	return nil
}

// A motion is what a look at a stray shows.
type motion int

const (
	still motion = iota
	ran
	busy
)

func (p *Program) lookAtStrays() (most motion, err error) {
	for _, s := range slices.Clone(p.strays) {
		m, err := p.lookAt(s)
		if err != nil {
			return 0, err
		}
		most = max(most, m)
	}
	return most, nil
}

func (p *Program) lookAt(s *stray) (motion, error) {
	state, sleeps := s.status()
	switch {
	case p.memory.isParked(s.tid): // asked second, since parking is sleeping too
		p.forget(s)
		return ran, nil
	case state == ended:
		p.forget(s)
		return ran, p.bury()
	case state == working, p.memory.lookingUp.Load() == s.tid:
		return busy, nil
	case sleeps == s.slept:
		return still, nil
	}
	if err := s.checkSleep(); err != nil {
		if state, again := s.status(); state == asleep && again == sleeps {
			return 0, err
		}
		return ran, nil // and what was seen may be of half an exec
	}
	s.slept = sleeps
	p.memory.turn.Store(-1)
	p.memory.spawned.Store(1) // as system does, before it sleeps
	p.noteChange()
	return ran, nil
}

// checkSleep tells if the real clock may wake the stray.
func (s *stray) checkSleep() error {
	if s.slept < 0 {
		if err := s.checkGoverned(); err != nil {
			return err
		}
	}
	if call := s.timedCall(); call != "" {
		return fmt.Errorf("waits on the real clock: its thread %s is in the system call %s, by a way that loadbot does not govern", s.name(), call)
	}
	return nil
}

func (p *Program) forget(s *stray) {
	s.close()
	p.strays = slices.DeleteFunc(p.strays, func(other *stray) bool { return other == s })
}

// noteChange has the threads that poll look again, after something that the library did not see.
func (p *Program) noteChange() {
	p.memory.activity.Add(1)
	p.jumpy = jumpyTurns
}

// bury takes the threads that have ended off the list, and tells if that was the whole program.
func (p *Program) bury() error {
	p.noteChange()
	p.memory.signals.Add(1) // a parent gets SIGCHLD
	alive := !hasEnded(int32(p.PID()))
	threads := p.memory.listed()
	for i := range threads {
		switch t := &threads[i]; {
		case t.state.Load() == free || t.tid.Load() == 0:
		case hasEnded(t.tid.Load()):
			t.state.Store(free)
		case int(t.pid) == p.PID():
			alive = true
		}
	}
	if !alive {
		return errExited
	}
	return nil
}

// adoptStrangers watches the threads and processes that began without the library's help.
func (p *Program) adoptStrangers() {
	for _, tid := range descendants(int32(p.PID())) {
		p.watch(tid)
	}
}
