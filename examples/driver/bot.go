package main

import (
	"math"

	"github.com/loadbot-project/loadbot/bots"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/play"
)

// newBots is the whole client: package bots joins, predicts, paces and measures.
func (g *game) newBots(settings driver.Settings) (driver.Game, error) {
	return bots.NewGame(settings, bots.Rules[int8, float64]{
		Tick:     settings.Server.Tick,
		Input:    func(step *play.Step) int8 { return int8(math.Round(step.Move.Unit().X)) },
		Step:     g.walk,
		Distance: func(a, b float64) float64 { return math.Abs(a - b) },
		Look:     func(x float64, view *play.View) { view.Self.Position.X = x },
		Has:      bots.Queued | bots.Repeated | bots.QueueDelay,
	}, newCodec)
}

func newCodec(bot driver.BotConfig) bots.Codec[int8, float64] {
	return bots.Codec[int8, float64]{
		Hello:  func() []byte { return encode(inputs{bot.Seed, 1}, nil) },
		Encode: func(first int64, directions []int8) []byte { return encode(inputs{bot.Seed, first}, directions) },
		Decode: func(packet []byte) (bots.Snapshot[float64], bool) {
			s, _, err := decode[snapshot](packet)
			return bots.Snapshot[float64]{
				Ack: s.Turn, State: float64(s.Position), Queued: int(s.Depth), Repeated: int(s.Repeats), QueueDelay: s.Waited,
			}, err == nil && s.Player == bot.Seed
		},
	}
}
