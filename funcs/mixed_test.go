package funcs_test

import (
	"context"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/funcs"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/games/drivers"
	"github.com/loadbot-project/loadbot/internal/result"
)

// A core is what a match and a bot have in common.
type core interface {
	Advance(now time.Duration)
	Deadline() time.Duration
}

// pump drives a core from a socket until done says so.
func pump(conn net.PacketConn, now func() time.Duration, c core, receive func(netip.AddrPort, []byte), done func() bool) error {
	for packet := make([]byte, 1500); !done(); {
		if err := conn.SetReadDeadline(time.Now().Add(min(c.Deadline()-now(), time.Second))); err != nil {
			return err
		}
		if n, from, err := conn.ReadFrom(packet); err == nil {
			receive(from.(*net.UDPAddr).AddrPort(), packet[:n])
		}
		if c.Deadline() <= now() {
			c.Advance(now())
		}
	}
	return nil
}

// halfOfArena is the arena with one of its halves as a function.
func halfOfArena(replace func(arena driver.Game) funcs.Game) driver.Driver {
	return funcs.Driver("mixed", func(settings driver.Settings) (funcs.Game, error) {
		arena, err := drivers.Shipped()[0].Prepare(settings)
		game := replace(arena)
		game.Cores = arena
		return game, err
	})
}

func TestCoreBotsPlayOnAFunction(t *testing.T) {
	res, _ := playFaked(t, halfOfArena(func(arena driver.Game) funcs.Game {
		return funcs.Game{Serve: func(ctx context.Context, server *funcs.Server) error {
			conn, err := server.ListenPacket()
			if err != nil {
				return err
			}
			match := participant.Of(arena).Gated.NewMatch(driver.MatchConfig{
				Send:   func(to netip.AddrPort, packet []byte) { _, _ = conn.WriteTo(packet, net.UDPAddrFromAddrPort(to)) },
				Vacate: func(netip.AddrPort) {}, Probe: driver.NoProbe{}, Recorder: metric.Discard{},
			})
			return pump(conn, server.Now, match, func(from netip.AddrPort, packet []byte) { match.Receive(server.Now(), from, packet) },
				func() bool { return ctx.Err() != nil })
		}}
	}))
	expect(t, res, result.Pass, "bots_joined.count == 3", "inputs_run.count > 250", "corrections{cause=unexplained}.count == 0")
}

func TestFunctionBotsPlayOnACore(t *testing.T) {
	res, _ := playFaked(t, halfOfArena(func(arena driver.Game) funcs.Game {
		return funcs.Game{Play: func(ctx context.Context, b *funcs.Bot) error {
			conn, err := b.DialContext(ctx, "udp", b.Addr())
			if err != nil {
				return err
			}
			defer conn.Close()
			return b.PlayCore(ctx, arena, conn)
		}}
	}))
	expect(t, res, result.Pass, "bots_joined.count == 3", "inputs_run.count > 250", "plans.count > 3", "corrections{cause=unexplained}.count == 0")
}
