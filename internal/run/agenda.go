package run

import (
	"math/bits"
	"time"

	"github.com/loadbot-project/loadbot/driver"
)

// An agenda holds one deadline for each of a fixed number of entries, and
// knows the earliest. Of equal deadlines, the lowest entry's comes first.
//
// It is a tournament tree: the second half holds the entries, and each node
// i of the first half holds the winner of nodes 2i and 2i+1.
type agenda []appointment

type appointment struct {
	at    time.Duration
	entry int
}

func newAgenda(entries int) agenda {
	leaves := 1 << bits.Len(uint(max(entries, 1)-1))
	a := make(agenda, 2*leaves)
	for i := range leaves {
		a[leaves+i] = appointment{driver.Never, i}
	}
	for i := leaves - 1; i > 0; i-- {
		a[i] = a[2*i]
	}
	return a
}

func (a agenda) first() appointment { return a[1] }

func (a agenda) set(entry int, at time.Duration) {
	i := len(a)/2 + entry
	if a[i].at == at {
		return
	}
	a[i].at = at
	for ; i > 1; i /= 2 {
		winner := a[i&^1]
		if rival := a[i|1]; rival.at < winner.at {
			winner = rival
		}
		a[i/2] = winner
	}
}
