package funcs_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/funcs"
	"github.com/loadbot-project/loadbot/internal/result"
)

// roundTrip measures an exchange with a server that answers with the given text.
func roundTrip(bot *funcs.Bot, conn net.Conn, want string) error {
	began, got := bot.Now(), make([]byte, len(want))
	_ = conn.SetReadDeadline(time.Now().Add(5 * time.Second)) // the read reports a closed connection
	_, _ = io.WriteString(conn, "ping")
	if _, err := io.ReadFull(conn, got); err != nil || string(got) != want {
		return fmt.Errorf("got %q and %w, want %q", got, err, want)
	}
	bot.Recorder.Observe(metric.RTT, bot.Now(), metric.Ms(bot.Now()-began))
	return nil
}

func untilTheEnd(ctx context.Context, err error) error {
	if err == nil {
		<-ctx.Done()
	}
	return err
}

func TestEveryDialHasAFlowToItsOwnAddress(t *testing.T) {
	const voiceAddress = "203.0.113.1:9000"
	serve := func(_ context.Context, server *funcs.Server) error {
		game, gameErr := server.ListenPacket()
		voice, voiceErr := server.PionV3().ListenPacket("udp4", voiceAddress)
		if err := errors.Join(gameErr, voiceErr); err != nil {
			return err
		}
		go func() {
			for _, from, err := voice.ReadFrom(make([]byte, 64)); err == nil; _, from, err = voice.ReadFrom(make([]byte, 64)) {
				_, _ = voice.WriteTo([]byte("voice"), from)
			}
		}()
		return echoPackets(game)
	}
	play := func(ctx context.Context, bot *funcs.Bot) error {
		first, _ := bot.DialContext(ctx, "udp", bot.Addr())
		second, _ := bot.DialContext(ctx, "udp", bot.Addr())
		voice, err := bot.DialContext(ctx, "udp", voiceAddress)
		if err != nil {
			return err
		}
		if _, err := bot.DialContext(ctx, "udp", "203.0.113.9:9000"); err == nil || !strings.Contains(err.Error(), "allow_targets") {
			return fmt.Errorf("a host that is not allowed gave %w", err)
		}
		bot.Joined()
		err = errors.Join(roundTrip(bot, first, "ping"), roundTrip(bot, second, "ping"), roundTrip(bot, voice, "voice"), second.Close())
		_, _ = first.(net.PacketConn).WriteTo(nil, voice.RemoteAddr())
		if _, from, _ := first.(net.PacketConn).ReadFrom(make([]byte, 64)); from.String() != voiceAddress {
			return fmt.Errorf("the answer came from %v", from)
		}
		return untilTheEnd(ctx, errors.Join(err, roundTrip(bot, first, "ping")))
	}
	res, _ := playFaked(t, driverOf(funcs.Game{Serve: serve, Play: play, Metrics: pingMetrics}))
	expect(t, res, result.Pass, "rtt.count == 12", "rtt.min >= 39ms", "rtt.max < 50ms")
}

func TestAStreamGoesWhereItIsDialled(t *testing.T) {
	lobby, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer lobby.Close()
	go func() {
		if conn, err := lobby.Accept(); err == nil {
			defer conn.Close()
			_, _ = io.WriteString(conn, "lobby")
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	game := funcs.Game{Serve: serveEcho, Streams: true, Metrics: pingMetrics, Play: func(ctx context.Context, bot *funcs.Bot) error {
		conn, err := bot.DialContext(ctx, "tcp", lobby.Addr().String())
		if err != nil {
			return err
		}
		defer conn.Close()
		bot.Joined()
		return untilTheEnd(ctx, roundTrip(bot, conn, "lobby"))
	}}
	res, _ := play(t, driverOf(game), "transport=udp", "bots=1", "duration=1s", "late_frames_allowed=100%")
	expect(t, res, res.Verdict, "bots_dropped.count == 0", "rtt.min >= 79ms")
}

// A library that was not given the bot's dialer takes the address to the machine's own network.
func TestAServerInMemoryHasAnAddressThatNoHostHas(t *testing.T) {
	play := func(_ context.Context, bot *funcs.Bot) error {
		if documentation := netip.MustParsePrefix("203.0.113.0/24"); !documentation.Contains(netip.MustParseAddrPort(bot.Addr()).Addr()) {
			t.Errorf("the server is at %s, outside %s", bot.Addr(), documentation)
		}
		return errors.New("bad handshake")
	}
	res, _ := playFaked(t, driverOf(funcs.Game{Serve: serveEcho, Play: play}))
	expect(t, res, result.Fail, `"bad handshake`, `"must dial through its funcs.Bot`)
}
