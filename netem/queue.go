package netem

import (
	"math"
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
	heap []queueEntry
	// Each slot is in the heap, or in free, or is the one that is lent.
	slots []queueSlot[T]
	free  []int
	lent  int
}

type queueEntry struct {
	due   time.Duration
	order uint64
	slot  int
}

type queueSlot[T any] struct {
	tag  T
	data []byte
}

const noSlot = -1

func (e queueEntry) before(other queueEntry) bool {
	return e.due < other.due || e.due == other.due && e.order < other.order
}

// NewQueue returns a queue that holds at most limit packets.
func NewQueue[T any](limit int) *Queue[T] {
	return &Queue[T]{limit: limit, lent: noSlot}
}

// Len is the number of packets that wait.
func (q *Queue[T]) Len() int { return len(q.heap) }

// Next is when the first packet is due, or math.MaxInt64 if there is none.
func (q *Queue[T]) Next() time.Duration {
	if len(q.heap) == 0 {
		return math.MaxInt64
	}
	return q.heap[0].due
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
	if len(q.heap) == 0 || q.heap[0].due > now {
		return Packet[T]{}, false
	}
	first := q.removeFirst()
	if q.lent != noSlot {
		q.free = append(q.free, q.lent)
	}
	q.lent = first.slot
	slot := &q.slots[first.slot]
	packet := Packet[T]{Due: first.due, Tag: slot.tag, Data: slot.data}
	*slot = queueSlot[T]{data: slot.data} // the tag may point at a bot that has left
	return packet, true
}

// add returns the queue's own copy of the payload.
func (q *Queue[T]) add(due time.Duration, tag T, payload []byte) []byte {
	entry := queueEntry{due: due, order: q.added, slot: len(q.slots)}
	q.added++
	if last := len(q.free) - 1; last >= 0 {
		entry.slot, q.free = q.free[last], q.free[:last]
	} else {
		q.slots = append(q.slots, queueSlot[T]{})
	}
	slot := &q.slots[entry.slot]
	slot.tag, slot.data = tag, append(slot.data[:0], payload...)

	i := len(q.heap)
	q.heap = append(q.heap, entry)
	for i > 0 && entry.before(q.heap[(i-1)/2]) {
		q.heap[i] = q.heap[(i-1)/2]
		i = (i - 1) / 2
	}
	q.heap[i] = entry
	return slot.data
}

func (q *Queue[T]) removeFirst() queueEntry {
	heap, end := q.heap, len(q.heap)-1
	first, last := heap[0], heap[end]
	i := 0
	for child := 1; child < end; child = 2*i + 1 {
		if child+1 < end && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(last) {
			break
		}
		heap[i] = heap[child]
		i = child
	}
	heap[i] = last
	q.heap = heap[:end]
	return first
}
