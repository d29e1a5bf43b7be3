package engine

import (
	"math/bits"
	"time"

	"github.com/loadbot-project/loadbot/driver"
)

// A timerQueue holds one deadline for each of a fixed number of entries, and
// knows the earliest. Of equal deadlines, the lowest entry's comes first.
//
// It is a tournament tree: the second half holds the entries, and each node
// i of the first half holds the winner of nodes 2i and 2i+1.
type timerQueue []timer

type timer struct {
	at    time.Duration
	entry int
}

func newTimerQueue(entries int) timerQueue {
	leaves := 1 << bits.Len(uint(max(entries, 1)-1))
	q := make(timerQueue, 2*leaves)
	for i := range leaves {
		q[leaves+i] = timer{driver.Never, i}
	}
	for i := leaves - 1; i > 0; i-- {
		q[i] = q[2*i]
	}
	return q
}

func (q timerQueue) first() timer { return q[1] }

func (q timerQueue) set(entry int, at time.Duration) {
	i := len(q)/2 + entry
	if q[i].at == at {
		return
	}
	q[i].at = at
	for ; i > 1; i /= 2 {
		winner := q[i&^1]
		if rival := q[i|1]; rival.at < winner.at {
			winner = rival
		}
		q[i/2] = winner
	}
}
