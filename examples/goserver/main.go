// Goserver is loadbot with a driver for Drift, an ordinary Go game on UDP.
package main

import (
	"context"

	"example.com/goserver/bot"
	"example.com/goserver/game"

	"github.com/loadbot-project/loadbot"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/funcs"
)

func main() { loadbot.Main(drift) }

var drift = funcs.Driver("drift", prepare)

func prepare(settings driver.Settings) (funcs.Game, error) {
	play := func(ctx context.Context, b *funcs.Bot) error {
		conn, err := b.DialContext(ctx, "udp", b.Addr())
		if err != nil {
			return err
		}
		return bot.Play(ctx, b, conn, settings.Server.Tick)
	}
	return funcs.Game{Serve: serve, Systems: game.Systems, Play: play, Metrics: bot.Metrics, Keys: bot.Keys}, nil
}

func serve(ctx context.Context, server *funcs.Server) error {
	conn, err := server.ListenPacket()
	if err != nil {
		return err
	}
	var world game.World
	go world.Run(ctx, server.Settings.Server.Tick, server.NewTicks())
	return world.ServeUDP(ctx, conn)
}
