//go:build unix

package e2e

import (
	"net/netip"
	"os"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/bots/arena"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/server"
)

// slowSystem is the part of the tick that hobbles slow down.
const slowSystem = "rockets"

// hobbled is the arena with faults to order, made from outside as any user could.
type hobbled struct{}

// Work keeps the CPU busy, and a delay leaves it to the other tests.
type hobbles struct {
	Work          time.Duration `key:"work"`
	Delay         time.Duration `key:"delay"`
	Every         int           `key:"every" help:"slow only one tick in so many"`
	CollapseAfter time.Duration `key:"collapse_after" help:"exit so long after a match opens"`
	Spin          int           `key:"spin" help:"steps of arithmetic in each tick"`
	Leak          int           `key:"leak" help:"bytes that each tick never frees"`
	BotWork       time.Duration `key:"bot_work"`
	BotDelay      time.Duration `key:"bot_delay"`
}

func (hobbled) Name() string { return "hobbled" }

func (hobbled) Prepare(settings driver.Settings) (driver.Game, error) {
	game := &hobbledGame{hobbles: hobbles{Every: 1}}
	err := settings.Options.Decode(&game.hobbles)
	if err == nil {
		game.Server, err = server.New(settings.Server)
	}
	return game, err
}

type hobbledGame struct {
	arena.Client
	*server.Server
	hobbles
}

func (g *hobbledGame) NewBot(config driver.BotConfig) driver.Bot {
	return hobbledBot{g.Client.NewBot(config), g.hobbles}
}

func (g *hobbledGame) NewMatch(config driver.MatchConfig) driver.Match {
	config.Probe = &hobbledProbe{Probe: config.Probe, hobbles: g.hobbles, slow: slices.Index(g.Systems(), slowSystem)}
	match := g.Server.NewMatch(config)
	if g.CollapseAfter > 0 {
		return collapsingMatch{match, config.Start + g.CollapseAfter}
	}
	return match
}

type hobbledBot struct {
	driver.Bot
	hobbles
}

func (b hobbledBot) Advance(now time.Duration) {
	b.dawdle()
	b.Bot.Advance(now)
}

func (b hobbledBot) dawdle() {
	burn(b.BotWork)
	time.Sleep(b.BotDelay)
}

type hobbledProbe struct {
	driver.Probe
	hobbles
	slow, ticks int
	leaked      [][]byte
	spun        uint64
}

func (p *hobbledProbe) Enter(system int) {
	p.Probe.Enter(system)
	if system != p.slow {
		return
	}
	p.ticks++
	if p.ticks%p.Every == 0 {
		burn(p.Work)
		time.Sleep(p.Delay)
		p.spin()
		p.leak()
	}
}

func (p *hobbledProbe) spin() {
	for range p.Spin {
		p.spun = p.spun*p.spun + 1
	}
}

func (p *hobbledProbe) leak() {
	if p.Leak > 0 {
		kept := make([]byte, p.Leak)
		for i := range kept {
			kept[i] = 1 // Pages that were never written are not resident.
		}
		p.leaked = append(p.leaked, kept)
	}
}

type collapsingMatch struct {
	driver.Match
	at time.Duration
}

func (m collapsingMatch) Receive(now time.Duration, from netip.AddrPort, packet []byte) {
	if now >= m.at {
		os.Exit(1)
	}
	m.Match.Receive(now, from, packet)
}

// burn leaves out the time that it was kept off the CPU, so that a busy
// machine takes no samples from a profile.
func burn(length time.Duration) {
	for last := time.Now(); length > 0; {
		now := time.Now()
		length -= min(now.Sub(last), 10*time.Microsecond)
		last = now
	}
}
