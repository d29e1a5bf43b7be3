// Package netem models the networks that players are on.
//
// A Network gives each client two seeded Links, which decide the fate of each
// packet, and a Queue holds the packets of many links until they are due.
//
// Nothing here has a clock, socket or goroutine. Every time is a
// time.Duration since the start of the run, and the same seed and packets
// give the same fates.
package netem

import "time"

// A Config describes a network. The zero value is a perfect one.
type Config struct {
	Up, Down Conditions
	Events   []Event
	Replay   Replay
	// Seed is mixed into each client's.
	Seed uint64
}

// A Network is both directions of a path. It is safe for concurrent use, and
// all of its links share it. The zero value is a perfect network.
type Network struct {
	paths  [2]path
	events []event
	seed   uint64
}

type direction uint8

const (
	uplink direction = iota
	downlink
)

// A path is all that the links of one direction share.
type path struct {
	direction direction
	usual     conditions
	events    []event
	// rebinds has the events that change the client's address.
	rebinds []event
	replay  Replay
	// postponed is the time at which a client is at its start in the replay.
	postponed time.Duration
}

// Network makes the network that c describes.
func (c Config) Network() *Network {
	n := &Network{seed: c.Seed, events: make([]event, len(c.Events))}
	for i, e := range c.Events {
		n.events[i] = e.compile(i)
	}
	for d, usual := range [2]Conditions{uplink: c.Up, downlink: c.Down} {
		p := path{direction: direction(d), usual: usual.compile(), replay: c.Replay, events: make([]event, 0, len(n.events))}
		for _, e := range n.events {
			if e.appliesTo(p.direction) && e.changes.given != 0 {
				p.events = append(p.events, e)
			}
			if e.Rebind {
				p.rebinds = append(p.rebinds, e)
			}
		}
		n.paths[d] = p
	}
	return n
}

// Postponed returns the network with its events and its recording later by d, for links that take over at that time.
func (n *Network) Postponed(d time.Duration) *Network {
	delayed := func(events []event) (later []event) {
		for _, e := range events {
			e.From += d
			e.Until += d
			later = append(later, e)
		}
		return later
	}
	later := *n
	later.events = delayed(n.events)
	for i := range later.paths {
		p := &later.paths[i]
		p.events, p.rebinds, p.postponed = delayed(p.events), delayed(p.rebinds), p.postponed+d
	}
	return &later
}
