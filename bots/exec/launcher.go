package exec

import (
	"context"
	"errors"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// A user's driver may wrap this one. The engine then sees only a driver.Launcher,
// which has one server, speaks UDP, and cannot be led elsewhere.

var errWrapped = errors.New("a driver that wraps exec has one UDP server, which the profile names")

func (g *game) Launch(ctx context.Context, config driver.LaunchConfig) (string, error) {
	if g.protocol.name != protocols[0].name || g.options.BotsPerServer > 0 || g.server != nil && len(config.Targets) > 1 {
		return "", errWrapped
	}
	addresses, err := g.Start(ctx, participant.Run{
		Shape: participant.Shape{Targets: config.Targets}, Servers: []int{0}, Now: config.Now,
		RecorderIn: func(string, int) metric.Recorder { return config.Recorder },
		Abort:      func(err error) { g.notes.add("abort", err.Error()) },
		Find:       func(context.Context, string) (*path.Target, error) { return nil, errWrapped },
	})
	if len(addresses) == 0 {
		return "", err
	}
	return addresses[0], nil
}

func (g *game) Shutdown() (notes, unmeasured []string) {
	findings := g.Stop()
	return findings.Notes, findings.Unmeasured
}

func (g *game) NewBot(config driver.BotConfig) driver.Bot {
	w := &wrappedBot{bot: g.newBot(config, participant.Life{Wake: config.Wake}), pollAt: config.Start}
	w.link = w
	return w
}

// A wrappedBot has no path, so it is its own link, and polls its socket itself.
type wrappedBot struct {
	*bot
	station transport.Station // nil before the first Advance
	forget  func() bool
	pollAt  time.Duration
}

func (w *wrappedBot) Deadline() time.Duration { return min(w.bot.Deadline(), w.pollAt) }

func (w *wrappedBot) Advance(now time.Duration) {
	if w.pollAt = now + time.Millisecond/2; w.station != nil {
		w.station.Poll()
	}
	w.bot.Advance(now)
	if w.status.State > driver.Playing && w.station != nil && w.forget() {
		w.close()
	}
}

func (w *wrappedBot) close() { _ = w.station.Close() } // nothing is lost with it

func (w *wrappedBot) Listen(r transport.Receiver) (_ transport.Socket, err error) {
	if w.station, err = transport.UDP(w.game.run.Now).NewStation(); err != nil {
		return nil, err
	}
	// A run that is cut short abandons its bots.
	w.forget = context.AfterFunc(w.game.realtime.ctx, w.close)
	return w.station.Listen(r)
}

func (w *wrappedBot) Send(_ time.Duration, packet []byte)  { w.config.Send(packet) }
func (*wrappedBot) Open(time.Duration, *path.Target) error { return errWrapped }
func (*wrappedBot) Target() *path.Target                   { return new(path.Target) }
func (*wrappedBot) Addr() netip.AddrPort                   { return netip.AddrPort{} }
func (*wrappedBot) OnRebind(func())                        {}
