package teeworlds

import (
	"time"

	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/physics"
	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/wire"
)

// maxMapBytes is ample for the game's own maps. A larger one would hold up a bot's join for too long.
const maxMapBytes = 256 << 10

// A download is a map on its way. The server sends some chunks for each request, and only before the bot enters.
type download struct {
	file                     []byte
	size, perRequest, chunks int32
	giveUpAt                 time.Duration
}

// changeMap reads the server's announcement of a map, and asks for it. Each bot has its own
// copy: were it shared, the order of workers would decide who waits for it.
func (c *client) changeMap(now time.Duration, r *wire.Reader) {
	c.newRound()
	r.SkipString()
	_, size, perRequest := r.Int(), r.Int(), r.Int()
	if !c.game.DownloadMap || size <= 0 || size > maxMapBytes || perRequest <= 0 {
		c.endDownload(now)
		return
	}
	c.round.download = &download{size: size, perRequest: perRequest, giveUpAt: now + c.config.JoinTimeout/4}
	c.session.Expecting = true
	c.session.SendVital(now, wire.RequestMapData.Append(nil))
}

func (c *client) takeMapData(now time.Duration, chunk []byte) {
	d := c.round.download
	if d == nil {
		return
	}
	d.file, d.chunks = append(d.file, chunk...), d.chunks+1
	if len(d.file) >= int(d.size) {
		c.round.world.tiles, _ = physics.ReadMap(d.file) // Without them, bots play on with the positions that are sent.
		c.endDownload(now)
	} else if d.chunks%d.perRequest == 0 {
		c.session.SendVital(now, wire.RequestMapData.Append(nil))
	}
}

func (c *client) endDownload(now time.Duration) {
	c.round.download = nil
	c.session.SendVital(now, wire.Ready.Append(nil))
}
