package watch

import (
	"fmt"
	"time"
)

// A process is one of the machine's, at one moment.
type process struct {
	processID
	parent int
	// cpu is its own so far, and reaped that of the children that it has waited for.
	cpu, reaped time.Duration
	rssBytes    int64
}

// A processID tells a process from a later one with its number.
type processID struct {
	pid     int
	started int64
}

// A Tree follows a process and all that descend from it, even once their parent has gone.
type Tree struct {
	Root int
	// WithoutRoot leaves out what the root itself takes.
	WithoutRoot bool

	members map[processID]process
	cpu     time.Duration
}

// Usage is what the processes of a Tree have taken of the machine.
type Usage struct {
	// CPU is their time so far. Only Linux tells of those that came and went between two readings.
	CPU time.Duration
	// RSSBytes is the sum of their resident memory now.
	RSSBytes int64
}

// Read fails once none of the processes is left.
func (t *Tree) Read() (Usage, error) {
	all, err := processes()
	if err != nil {
		return Usage{}, err
	}
	return t.update(all)
}

func (t *Tree) update(all []process) (Usage, error) {
	children := map[int][]process{}
	var found []process
	for _, p := range all {
		if _, known := t.members[p.processID]; known || t.members == nil && p.pid == t.Root {
			found = append(found, p)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	if len(found) == 0 {
		return Usage{}, fmt.Errorf("there is no process %d", t.Root)
	}

	var usage Usage
	// unseen is what has been reaped since the last reading, less what was counted while it lived.
	var unseen time.Duration
	members := map[processID]process{}
	for i := 0; i < len(found); i++ {
		p := withUsage(found[i])
		if t.WithoutRoot && p.pid == t.Root {
			p.cpu, p.rssBytes = 0, 0
		}
		before := t.members[p.processID]
		delete(t.members, p.processID)
		members[p.processID], found = p, append(found, children[p.pid]...)
		t.cpu += max(p.cpu-before.cpu, 0)
		unseen += p.reaped - before.reaped
		usage.RSSBytes += p.rssBytes
	}
	for _, gone := range t.members {
		unseen -= gone.cpu + gone.reaped
	}
	t.members, t.cpu = members, t.cpu+max(unseen, 0)
	usage.CPU = t.cpu
	return usage, nil
}
