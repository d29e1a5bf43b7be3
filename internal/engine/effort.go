package engine

import "time"

const (
	// headroom is the share of its time that a worker can be busy and stay punctual.
	headroom = 0.7
	// A workload lasts at least shortestWorkload, and is flat out if the worker was busy for that share of it.
	shortestWorkload = 100 * time.Millisecond
	flatOut          = 0.9
)

// A workload is what a worker's bots cost it for a while.
type workload struct {
	// busy is the time that the worker did not rest, its waits for a core included.
	busy time.Duration
	// covered sums the lengths of the frames that it ran, without those that were skipped.
	covered time.Duration
}

// pace is how many bots the worker would keep up with if it never rested.
func (s workload) pace() float64 {
	if s.busy == 0 {
		return 0
	}
	return s.covered.Seconds() / s.busy.Seconds()
}

// An effort estimates how many bots a worker could keep on time.
type effort struct {
	past, current workload
	currentBegan  time.Duration
	// best is the highest pace of a workload that was flat out. A bot that is far
	// behind does many frames' work in one, so the mean of an overloaded run is far too low.
	best float64
}

func (e *effort) notePass(began, ended time.Duration) {
	e.current.busy += ended - began
	length := ended - e.currentBegan
	if length < shortestWorkload {
		return
	}
	if e.current.busy.Seconds() >= flatOut*length.Seconds() {
		e.best = max(e.best, e.current.pace())
	}
	e.past = workload{e.past.busy + e.current.busy, e.past.covered + e.current.covered}
	e.current, e.currentBegan = workload{}, ended
}

func (e *effort) canCarry() float64 { return headroom * max(e.best, e.past.pace()) }
