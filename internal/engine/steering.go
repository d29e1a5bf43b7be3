package engine

import (
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/netem"
)

// An Order changes a group while a run goes on, on the real clock.
type Order struct {
	At time.Duration
	// Group is an index into the roster's.
	Group int
	// Bots, unless nil, is how many are to play. Those among them that are gone come back,
	// and those that it never had are numbered on from the run's last.
	Bots *int
	// Network, unless nil, is the one that its bots move to. Its events count from At.
	Network *netem.Network
}

// Steering takes orders for an engine, and tells how the groups stand. Its methods may be called from any goroutine.
type Steering struct {
	orders queue[Order]
	wake   chan struct{}
	groups []headcount
}

// A headcount is of one group. An order or an errand that waits counts as a bot that is joining.
type headcount struct{ joining, playing atomic.Int64 }

// NewSteering returns one for a roster with so many groups.
func NewSteering(groups int) *Steering {
	return &Steering{wake: make(chan struct{}, 1), groups: make([]headcount, groups)}
}

// Give leaves an order, and does not wait for the engine.
func (s *Steering) Give(order Order) {
	s.countJoining(order.Group, 1)
	s.orders.put(order)
	chans.Wake(s.wake)
}

// Playing counts the bots of a group that are connected now.
func (s *Steering) Playing(group int) int { return int(s.groups[group].playing.Load()) }

// Joining counts those that have yet to get in or fail. It is above 0 from the moment that an order is given.
func (s *Steering) Joining(group int) int { return int(s.groups[group].joining.Load()) }

func (s *Steering) countJoining(group int, by int64) {
	if s != nil {
		s.groups[group].joining.Add(by)
	}
}

func (s *Steering) countPlaying(group int, by int64) {
	if s != nil {
		s.groups[group].playing.Add(by)
	}
}

func (s *Steering) woken() <-chan struct{} {
	if s == nil {
		return nil
	}
	return s.wake
}
