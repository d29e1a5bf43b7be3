package funcs_test

import (
	"context"
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/funcs"
)

// A server that echoes, and a bot that measures the round trip. Pass the driver
// to loadbot.Main, or to loadbottest.Run.
func ExampleDriver() {
	serve := func(_ context.Context, server *funcs.Server) error {
		conn, err := server.ListenPacket()
		for packet := make([]byte, 1500); err == nil; {
			n, from, readErr := conn.ReadFrom(packet)
			if err = readErr; err == nil {
				_, err = conn.WriteTo(packet[:n], from)
			}
		}
		return err
	}
	play := func(ctx context.Context, bot *funcs.Bot) error {
		conn, err := bot.DialContext(ctx, "udp", bot.Addr())
		for ; err == nil && ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			sent := bot.Now()
			_ = conn.SetDeadline(time.Now().Add(time.Second))
			_, err = conn.Write([]byte("ping"))
			if _, lost := conn.Read(make([]byte, 4)); lost == nil {
				bot.Joined()
				bot.Recorder.Observe(metric.RTT, bot.Now(), metric.Ms(bot.Now()-sent))
			}
		}
		return err
	}
	echo := funcs.Driver("echo", func(driver.Settings) (funcs.Game, error) {
		return funcs.Game{Serve: serve, Play: play, Metrics: metric.Set{Standard: []metric.ID{metric.RTT}}}, nil
	})
	fmt.Println(echo.Name())
	// Output: echo
}
