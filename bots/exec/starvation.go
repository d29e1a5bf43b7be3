package exec

import (
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/child"
)

// A client is starved of a core if it waits for one for over starvedMin in starvationPoll.
const starvationPoll, starvedMin = 500 * time.Millisecond, starvationPoll / 4

// followStarvation adds up the time for which a client was starved, until it has exited.
func (p *process) followStarvation(running *child.Process) {
	waits := child.Waits{PID: running.PID()}
	for ticks := time.Tick(starvationPoll); ; {
		select {
		case <-ticks:
			if waited := waits.Longest(); waited > starvedMin {
				p.starved.Add(int64(min(waited, starvationPoll)))
			}
		case <-running.Exited():
			return
		}
	}
}

// reportStarvation tells the engine what is new, since a client without a core is the tester's trouble and not the game's.
func (b *bot) reportStarvation() {
	starved := time.Duration(b.client.starved.Load())
	if starved > b.starved && b.status.State == driver.Playing && b.leaveAt == driver.Never {
		b.life.Starved(starved-b.starved, starvationPoll)
	}
	b.starved = starved
}
