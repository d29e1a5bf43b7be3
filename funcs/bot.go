package funcs

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver"
)

// A Bot is what a bot's function is given, for one life. Its methods, and those
// of its Recorder and Planner, may be called from any goroutine.
type Bot struct {
	// BotConfig is what the kit in package bots takes. Its Send is nil: dial instead.
	driver.BotConfig
	// Group names the bot's group.
	Group string

	life *life
}

// Now is the time since the run began, with which samples and views are stamped.
func (b *Bot) Now() time.Duration { return b.life.game.run.Now() }

// Joined says that the bot is in the game.
func (b *Bot) Joined() {
	if !b.life.joined.Swap(true) {
		b.life.Wake()
	}
}

// Addr is the HOST:PORT of the bot's server, as a URL or TLS needs it.
func (b *Bot) Addr() string { return b.life.serverName }

// DialContext connects to the bot's server through its link, whatever the
// address. The network is "udp" or "tcp". A bot may have many streams, but one
// UDP connection at a time, which is also a net.PacketConn. All end with the life.
func (b *Bot) DialContext(ctx context.Context, network, _ string) (net.Conn, error) {
	switch l := b.life; {
	case strings.HasPrefix(network, "udp"):
		return l.dialPackets(), nil
	case !strings.HasPrefix(network, "tcp"):
		return nil, net.UnknownNetworkError(network)
	case l.dialStream == nil:
		return nil, fmt.Errorf("to dial %s, set Streams in the funcs.Game", network)
	default:
		return l.dialStream(ctx)
	}
}

// DialPacket is DialContext for a library that takes a net.PacketConn and its peer.
func (b *Bot) DialPacket() (conn net.PacketConn, server net.Addr) {
	c := b.life.dialPackets()
	return c, c.RemoteAddr()
}
