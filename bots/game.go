package bots

import (
	"errors"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
)

// helloEvery is how often a bot asks to join.
const helloEvery = 100 * time.Millisecond

// A Codec spells the packets of one life of a bot. Its functions may share
// what they learn, such as a token.
type Codec[Input, State any] struct {
	// Hello is sent again and again, until the first snapshot comes.
	Hello func() []byte
	// Encode takes the window of inputs, and the first one's number.
	Encode func(first int64, inputs []Input) []byte
	// Decode reports whether the packet is a snapshot. That must not refer to the packet's bytes.
	Decode func(packet []byte) (Snapshot[State], bool)
	// Goodbye, unless nil, is sent when the bot leaves.
	Goodbye func() []byte
}

// NewGame returns a game whose bots each play a [Client] through a codec. Its schema is a
// plane with players on it: for another, or for a server, embed the game in a type of your own.
// It refuses settings that need a field which the rules do not say the snapshots have.
func NewGame[Input, State any](
	settings driver.Settings, rules Rules[Input, State], newCodec func(driver.BotConfig) Codec[Input, State],
) (driver.Game, error) {
	if rules.Tick <= 0 || rules.Input == nil || rules.Step == nil || rules.Distance == nil {
		return nil, errors.New("bots.Rules needs Tick, Input, Step and Distance")
	}
	for _, group := range settings.Run.Groups {
		if err := rules.Has.Check(group); err != nil {
			return nil, err
		}
	}
	return game[Input, State]{rules, newCodec}, nil
}

type game[Input, State any] struct {
	rules    Rules[Input, State]
	newCodec func(driver.BotConfig) Codec[Input, State]
}

func (game[Input, State]) Schema() play.Schema {
	return play.Schema{Game: "this game", Dimensions: play.Dimensions{X: true, Y: true}, Kinds: []string{"player"}}
}

func (g game[Input, State]) Metrics() metric.Set { return g.rules.Has.Metrics() }

func (g game[Input, State]) NewBot(config driver.BotConfig) driver.Bot {
	b := &bot[Input, State]{codec: g.newCodec(config), helloAt: config.Start}
	b.Client = NewClient(config, g.rules, func(first int64, inputs []Input) { config.Send(b.codec.Encode(first, inputs)) })
	return b
}

// A bot is a client's connection: it joins, times out and leaves.
type bot[Input, State any] struct {
	*Client[Input, State]
	codec   Codec[Input, State]
	status  driver.Status
	helloAt time.Duration
}

func (b *bot[Input, State]) Status() driver.Status { return b.status }

func (b *bot[Input, State]) Deadline() time.Duration {
	if b.Joined() {
		return b.Client.Deadline()
	}
	return min(b.helloAt, b.config.Start+b.config.JoinTimeout)
}

func (b *bot[Input, State]) Advance(now time.Duration) {
	switch {
	case now < b.Deadline():
	case b.Joined() && now-b.heard >= b.config.Client.Timeout:
		b.status = driver.Status{State: driver.Dropped, Reason: driver.TimedOut}
	case b.Joined():
		b.Client.Advance(now)
	case now-b.config.Start >= b.config.JoinTimeout:
		b.status = driver.Status{State: driver.Failed, Reason: driver.NoAnswer}
	default:
		b.config.Send(b.codec.Hello())
		b.helloAt = now + helloEvery
	}
}

func (b *bot[Input, State]) Receive(now time.Duration, packet []byte) {
	if snapshot, ok := b.codec.Decode(packet); ok {
		b.Snapshot(now, snapshot)
		b.status.State = driver.Playing
		if status, stalled := b.Stalled(false); stalled {
			b.status = status
		}
	}
}

func (b *bot[Input, State]) Leave(time.Duration) {
	if b.codec.Goodbye != nil {
		b.config.Send(b.codec.Goodbye())
	}
	b.status.State = driver.Left
	if status, stalled := b.Stalled(true); stalled {
		b.status = status
	}
}
