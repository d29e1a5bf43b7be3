// Websocket is loadbot with a driver for Drift over WebSocket, through coder/websocket.
package main

import (
	"context"
	"net/http"

	"example.com/goserver/bot"
	"example.com/goserver/game"
	"github.com/coder/websocket"

	"github.com/loadbot-project/loadbot"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/funcs"
)

func main() { loadbot.Main(drift) }

var drift = funcs.Driver("drift-websocket", func(settings driver.Settings) (funcs.Game, error) {
	play := func(ctx context.Context, b *funcs.Bot) error {
		client := &http.Client{Transport: &http.Transport{DialContext: b.DialContext}}
		conn, _, err := websocket.Dial(ctx, "ws://"+b.Addr(), &websocket.DialOptions{HTTPClient: client})
		if err != nil {
			return err
		}
		return bot.Play(ctx, b, messages{conn}, settings.Server.Tick)
	}
	return funcs.Game{Serve: serve, Systems: game.Systems, Play: play, Streams: true, Metrics: bot.Metrics, Keys: bot.Keys}, nil
})

// messages makes each Read and Write one of a connection's messages.
type messages struct{ conn *websocket.Conn }

func (m messages) Read(p []byte) (int, error) {
	_, message, err := m.conn.Read(context.Background())
	return copy(p, message), err
}

func (m messages) Write(p []byte) (int, error) {
	return len(p), m.conn.Write(context.Background(), websocket.MessageBinary, p)
}

func (m messages) Close() error { return m.conn.CloseNow() }

func serve(ctx context.Context, server *funcs.Server) error {
	listener, err := server.Listen()
	if err != nil {
		return err
	}
	var world game.World
	go world.Run(ctx, server.Settings.Server.Tick, server.NewTicks())
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, err := websocket.Accept(w, r, nil); err == nil {
			world.ServeConn(messages{conn})
		}
	}))
}
