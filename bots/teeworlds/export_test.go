//go:build long

package teeworlds

import (
	"math"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/physics"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

// Misses gathers, for each new state that the server sends of a living player, how
// many tiles it is from the state before: as that was sent, and carried forward.
type Misses struct {
	mutex          sync.Mutex
	Sent, Reckoned []float64
}

// Driver gives the driver whose bots add to m.
func (m *Misses) Driver() driver.Driver { return measured{teeworlds{}, m} }

type measured struct {
	teeworlds
	misses *Misses
}

func (d measured) Prepare(settings driver.Settings) (driver.Game, error) {
	g, err := d.teeworlds.Prepare(settings)
	if err != nil {
		return nil, err
	}
	return measuredGame{g.(*participant.Game).Game.(*game), d.misses}, nil
}

type measuredGame struct {
	*game
	misses *Misses
}

func (g measuredGame) NewBot(config driver.BotConfig) driver.Bot {
	return measuredBot{g.game.NewBot(config).(*bot), g.misses}
}

type measuredBot struct {
	*bot
	misses *Misses
}

func (b measuredBot) Receive(now time.Duration, datagram []byte) {
	w := &b.client.round.world
	before := w.players
	b.bot.Receive(now, datagram)
	b.misses.mutex.Lock()
	defer b.misses.mutex.Unlock()
	for n, old := range before {
		// A new state within a few ticks of the last says nothing of carrying it forward.
		if sent := w.players[n].sent; old.shown && w.players[n].shown && sent.Tick > old.sent.Tick+10 {
			old.reckon(old.sent, sent.Tick, w.tiles)
			tiles := func(from physics.Body) float64 {
				return math.Hypot(float64(from.Position.X-sent.Position.X), float64(from.Position.Y-sent.Position.Y)) / unitsPerMetre
			}
			b.misses.Sent, b.misses.Reckoned = append(b.misses.Sent, tiles(old.sent)), append(b.misses.Reckoned, tiles(old.body))
		}
	}
}
