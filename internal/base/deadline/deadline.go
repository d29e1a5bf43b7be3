// Package deadline keeps things in the order in which they fall due.
package deadline

import (
	"container/heap"
	"math"
	"time"
)

// An Entry is a value's place in one Queue. The value usually holds it, so that moving allocates nothing.
type Entry[T any] struct {
	value T
	at    time.Duration
	place int
}

// At is when the entry is due.
func (e *Entry[T]) At() time.Duration { return e.at }

// A Queue has the earliest entry first. The zero value is empty.
type Queue[T any] struct{ entries entries[T] }

// Len counts the entries.
func (q *Queue[T]) Len() int { return len(q.entries) }

// First returns the value that is due at Next. The queue must not be empty.
func (q *Queue[T]) First() T { return q.entries[0].value }

// Next is the earliest deadline, or the longest Duration if there is none.
func (q *Queue[T]) Next() time.Duration {
	if len(q.entries) == 0 {
		return math.MaxInt64
	}
	return q.entries[0].at
}

// Add puts a value in the queue, by an entry that is in none.
func (q *Queue[T]) Add(e *Entry[T], value T, at time.Duration) {
	e.value, e.at = value, at
	heap.Push(&q.entries, e)
}

// Move changes the deadline of an entry of the queue.
func (q *Queue[T]) Move(e *Entry[T], at time.Duration) {
	if at != e.at {
		e.at = at
		heap.Fix(&q.entries, e.place)
	}
}

// Remove takes an entry of the queue out.
func (q *Queue[T]) Remove(e *Entry[T]) { heap.Remove(&q.entries, e.place) }

type entries[T any] []*Entry[T]

func (h *entries[T]) Len() int           { return len(*h) }
func (h *entries[T]) Less(i, j int) bool { return (*h)[i].at < (*h)[j].at }

func (h *entries[T]) Swap(i, j int) {
	s := *h
	s[i], s[j] = s[j], s[i]
	s[i].place, s[j].place = i, j
}

func (h *entries[T]) Push(e any) {
	e.(*Entry[T]).place = len(*h)
	*h = append(*h, e.(*Entry[T]))
}

func (h *entries[T]) Pop() any {
	last := len(*h) - 1
	e := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return e
}
