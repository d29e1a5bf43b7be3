package engine

import (
	"sync"
	"sync/atomic"
	"time"
)

// A queue passes values from any goroutine to one, for which a look at an empty queue takes no lock.
type queue[T any] struct {
	length atomic.Int64
	mu     sync.Mutex
	items  []T
}

func (q *queue[T]) put(item T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.items = append(q.items, item)
	q.length.Add(1)
}

// drain yields the values in order. Those that the loop does not come to stay.
func (q *queue[T]) drain(yield func(T) bool) {
	for q.length.Load() > 0 {
		q.mu.Lock()
		item := q.items[0]
		clear(q.items[:1])
		q.items = q.items[1:]
		q.length.Add(-1)
		q.mu.Unlock()
		if !yield(item) {
			return
		}
	}
}

// An errand is work for the goroutine of a worker or a host, which tells it the time.
type errand func(now time.Duration)

type errands struct{ queue[errand] }

// run stops after a part of a slot, so that adding a crowd makes no bot or match late.
func (e *errands) run(clock *Stopwatch) {
	if e.length.Load() == 0 {
		return
	}
	until := clock.Now() + slot/4
	for do := range e.drain {
		do(clock.Now())
		if clock.Now() > until {
			return
		}
	}
}
