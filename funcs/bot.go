package funcs

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/path"
)

// A Bot is what a bot's function is given, for one life. Its methods, its Track, and those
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

// DialContext connects through the bot's link. The network is "udp" or "tcp". The address is
// Addr, or any other on the server's host, on loopback or in the profile's allow_targets.
// A UDP connection is also a net.PacketConn. All connections share the link, and end with the life.
func (b *Bot) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	l := b.life
	to, err := l.find(ctx, address)
	switch {
	case err != nil:
		return nil, err
	case strings.HasPrefix(network, "udp"):
		return l.dialPackets(to), nil
	case !strings.HasPrefix(network, "tcp"):
		return nil, net.UnknownNetworkError(network)
	case l.streams == nil:
		return nil, fmt.Errorf("to dial %s, set Streams in the funcs.Game", network)
	case to == l.target:
		return l.streams.Dial(nil)
	case l.inMemory:
		return nil, fmt.Errorf("dial %s: on vnet, only %s takes TCP: use the transport udp", to, l.target)
	}
	return l.streams.Dial(to)
}

// DialPacket is DialContext for a library that takes a net.PacketConn and its peer.
// The connection may also write to any address that could be dialled.
func (b *Bot) DialPacket() (conn net.PacketConn, server net.Addr) {
	c := b.life.dialPackets(b.life.target)
	return c, c.RemoteAddr()
}

// find returns the target that an address names.
func (l *life) find(ctx context.Context, address string) (*path.Target, error) {
	if address == "" || address == l.serverName {
		return l.target, nil
	}
	to, err := l.game.run.Find(ctx, address)
	if at, _ := netip.ParseAddrPort(address); errors.Is(err, path.ErrNotAllowed) && l.target != nil && at.Addr() == l.target.Addr().Addr() {
		to, err = path.At(at), nil // such as the host on vnet, which no profile names
	}
	switch {
	case errors.Is(err, path.ErrNotAllowed):
		return nil, fmt.Errorf("dial %s: %w: dial the bot's Addr or, if that server is yours to load, add it to allow_targets", units.Printable(address), err)
	case err == nil && l.target != nil && to.Addr() == l.target.Addr():
		return l.target, nil
	}
	return to, err
}
