package watchdog

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
)

// A server is uneven if it leaves one bot gaps that are unevenBy times another's.
const unevenBy = 3

// Paces compares how often the bots of a run were served. Each life is judged by its own habit, so a server that is
// slow from the start breaks none. Nor need it be at fault: games send less to players who are far away, or in a lobby.
// Its zero value is ready for any goroutine.
type Paces struct {
	mu sync.Mutex
	// Their gaps are 0 until a life has been added.
	quickest, slowest pace
}

// A pace is the mean gap between a server's beats to one bot.
type pace struct {
	gap, roundTrip time.Duration
	bot            int
}

// compare leaves no ties, so that the order in which lives end does not matter.
func (p pace) compare(other pace) int {
	return cmp.Or(cmp.Compare(p.gap, other.gap), cmp.Compare(p.roundTrip, other.roundTrip), cmp.Compare(p.bot, other.bot))
}

// Add takes a life that has just stopped, unless it was too short to have a pace.
func (ps *Paces) Add(bot int, w *Watchdog, now time.Duration) {
	life := now - w.joined
	if life < steadyFor || w.Unlinked || !w.HasSent() {
		return
	}
	p := pace{life / time.Duration(max(w.sides[tcp.Down].beats, 1)), w.RoundTrip(), bot}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.quickest.gap == 0 || p.compare(ps.quickest) < 0 {
		ps.quickest = p
	}
	if p.compare(ps.slowest) > 0 {
		ps.slowest = p
	}
}

// Notes tells what the paces leave open.
func (ps *Paces) Notes() (notes []string) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	quick, slow := ps.quickest, ps.slowest
	every := func(p pace) string { return units.FormatDuration(p.gap.Round(time.Millisecond)) }
	// A server that only answers is as slow as the link.
	if own := slow.gap - slow.roundTrip; own >= slowTickMin && own >= unevenBy*quick.gap {
		notes = append(notes, fmt.Sprintf("the server sent to bot %d every %s on average, and to bot %d every %s; loadbot cannot tell "+
			"whether the game means that, so only a rule on server_gap judges it", slow.bot, every(slow), quick.bot, every(quick)))
	}
	if quick.gap-quick.roundTrip > Noticeable {
		notes = append(notes, fmt.Sprintf("the server sent every %s at best, to any bot; "+
			"loadbot cannot tell a slow game from a slow server, or from bots that sit in a lobby", every(quick)))
	}
	return notes
}
