package funcs

import (
	"fmt"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/host/probe"
)

// Ticks times the ticks of one loop, and labels them for pprof. Begin, Enter and
// End are called from that loop's goroutine. Under a virtual clock they only label.
type Ticks struct {
	game  *game
	probe driver.Probe
	// timing is false for a tick that began before the first bot.
	timing bool
}

// NewTicks returns the Ticks for one loop, such as a match's.
func (s *Server) NewTicks() *Ticks {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loops++
	return &Ticks{game: s.game, probe: probe.Recording(s.ticks.Probe(s.loops-1), s.shared, s.Settings.Server.Tick)}
}

// Begin starts a tick that was due at the given time, which is what a time.Ticker sends.
func (t *Ticks) Begin(due time.Time) {
	now := t.game.run.Now()
	if t.timing = now > 0; t.timing {
		t.probe.Begin(now - time.Since(due))
	}
}

// Enter starts one of the Game's Systems, and ends the one before.
func (t *Ticks) Enter(system string) {
	systems := t.game.spec.Systems
	switch i := slices.Index(systems, system); {
	case i < 0:
		t.game.run.Abort(fmt.Errorf("the server entered the system %s, which funcs.Game.Systems does not list: %s",
			units.Quote(system), units.Suggest(system, systems)))
	case t.timing:
		t.probe.Enter(i)
	}
}

// End ends the tick.
func (t *Ticks) End() {
	if t.timing {
		t.probe.End()
	}
}
