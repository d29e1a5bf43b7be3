package funcs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"github.com/loadbot-project/loadbot/driver"
)

// messageMax is the size of the largest datagram.
const messageMax = 1 << 16

// PlayCore plays one of the game's bots, such as those of bots.NewGame, until ctx ends or the bot
// gives up. It calls Joined for it. Each Read and Write of conn must carry one message, as those
// of UDP and of a data channel do. The caller closes conn afterwards.
func (b *Bot) PlayCore(ctx context.Context, game driver.Game, conn io.ReadWriter) error {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	messages, readErr := make(chan []byte), make(chan error, 1)
	go func() { readErr <- readMessages(reading, conn, messages) }()

	var err error
	config := b.BotConfig
	config.Start = b.Now()
	config.Send = func(message []byte) { _, err = conn.Write(message) }
	core := game.NewBot(config)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for err == nil {
		select {
		case <-ctx.Done():
			core.Leave(b.Now())
			return nil
		case err = <-readErr:
		case message := <-messages:
			core.Receive(b.Now(), message)
		case <-timer.C:
			core.Advance(b.Now())
		}
		switch status := core.Status(); status.State {
		case driver.Playing:
			b.Joined()
		case driver.Left:
			return nil
		case driver.Failed, driver.Dropped:
			return errors.New(status.Reason)
		}
		timer.Reset(core.Deadline() - b.Now())
	}
	return err
}

// readMessages returns nil once ctx has ended.
func readMessages(ctx context.Context, conn io.Reader, to chan<- []byte) error {
	buffer := make([]byte, messageMax)
	for {
		n, err := conn.Read(buffer)
		if err != nil {
			return err
		}
		select {
		case to <- bytes.Clone(buffer[:n]):
		case <-ctx.Done():
			return nil
		}
	}
}
