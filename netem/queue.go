package netem

import (
	"math"
	"slices"
	"time"
)

// A Packet is a datagram that has left a Queue.
type Packet[T any] struct {
	Due time.Duration
	// Tag is whatever the queue's user needs to deliver the packet.
	Tag T
	// Data is valid until the next Pop.
	Data []byte
}

// A Queue holds the packets of any number of links until they are due. They
// leave in order of due time, and then in the order that they were added.
// Buffers are reused, so a queue that has stopped growing allocates nothing.
// It is not safe for concurrent use.
type Queue[T any] struct {
	limit int
	added uint64
	// heap is kept by hand, because container/heap allocates for each entry.
	// Its spare capacity holds the buffers of the packets that have left.
	heap []queueEntry[T]
	// lent is the buffer of the last to leave.
	lent []byte
}

type queueEntry[T any] struct {
	Packet[T]
	order uint64
}

func (e *queueEntry[T]) before(other *queueEntry[T]) bool {
	return e.Due < other.Due || e.Due == other.Due && e.order < other.order
}

// NewQueue returns a queue that holds at most limit packets.
func NewQueue[T any](limit int) *Queue[T] { return &Queue[T]{limit: limit} }

// Len is the number of packets that wait.
func (q *Queue[T]) Len() int { return len(q.heap) }

// Next is when the first packet is due, or math.MaxInt64 if there is none.
func (q *Queue[T]) Next() time.Duration {
	if len(q.heap) == 0 {
		return math.MaxInt64
	}
	return q.heap[0].Due
}

// Put carries out a link's decision: it adds each copy of the payload,
// corrupted if that is its fate. It returns how many it added, which is fewer
// than fate.Copies only if the queue is full.
func (q *Queue[T]) Put(fate Fate, tag T, payload []byte) int {
	for i, due := range fate.Due[:fate.Copies] {
		if len(q.heap) >= q.limit {
			return i
		}
		fate.Damage(q.add(due, tag, payload))
	}
	return fate.Copies
}

// Pop removes the first packet, if it is due by now.
func (q *Queue[T]) Pop(now time.Duration) (Packet[T], bool) {
	if len(q.heap) == 0 || q.heap[0].Due > now {
		return Packet[T]{}, false
	}
	heap, end := q.heap, len(q.heap)-1
	first, last := heap[0].Packet, &heap[end]
	i := 0
	for child := 1; child < end; child = 2*i + 1 {
		if child+1 < end && heap[child+1].before(&heap[child]) {
			child++
		}
		if !heap[child].before(last) {
			break
		}
		heap[i] = heap[child]
		i = child
	}
	heap[i] = *last
	*last = queueEntry[T]{Packet: Packet[T]{Data: q.lent}} // the tag may point at a bot that has left
	q.heap, q.lent = heap[:end], first.Data
	return first, true
}

// add returns the queue's own copy of the payload.
func (q *Queue[T]) add(due time.Duration, tag T, payload []byte) []byte {
	i := len(q.heap)
	q.heap = slices.Grow(q.heap, 1)[:i+1]
	entry := queueEntry[T]{Packet[T]{due, tag, append(q.heap[i].Data[:0], payload...)}, q.added}
	q.added++
	for i > 0 && entry.before(&q.heap[(i-1)/2]) {
		q.heap[i] = q.heap[(i-1)/2]
		i = (i - 1) / 2
	}
	q.heap[i] = entry
	return entry.Data
}
