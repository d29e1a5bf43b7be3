package tcp

import "slices"

// keptItems is the most room that a fifo keeps while it is empty.
const keptItems = 32

// A fifo is a queue that allocates nothing once it has stopped growing.
type fifo[T any] struct {
	items []T
	head  int
	// popped counts all that have left, so it is the number of the first that has not.
	popped int64
}

func (q *fifo[T]) len() int { return len(q.items) - q.head }

// pushed counts all that have entered, so it is the number of the next.
func (q *fifo[T]) pushed() int64 { return q.popped + int64(q.len()) }

func (q *fifo[T]) all() []T { return q.items[q.head:] }

// at returns the item with a number, or nil unless it is in the queue.
func (q *fifo[T]) at(number int64) *T {
	if number < q.popped || number >= q.pushed() {
		return nil
	}
	return &q.all()[number-q.popped]
}

func (q *fifo[T]) first() *T { return q.at(q.popped) }

func (q *fifo[T]) push(item T) {
	if len(q.items) == cap(q.items) && q.head >= len(q.items)/2 {
		q.items, q.head = slices.Delete(q.items, 0, q.head), 0
	}
	q.items = append(q.items, item)
}

func (q *fifo[T]) pop() T {
	item := q.items[q.head]
	q.head++
	q.popped++
	if q.len() == 0 && cap(q.items) > keptItems {
		q.items, q.head = nil, 0
	}
	return item
}
