package funcs_test

import (
	"context"
	"testing"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/funcs"
	"github.com/loadbot-project/loadbot/internal/result"
)

func TestARuleOnACounterThatNothingRecordsProvesNothing(t *testing.T) {
	const rule = "thresholds=[shots.count == 0]"
	game := funcs.Game{Serve: serveEcho, Play: ping("udp"), Metrics: pingMetrics}
	res, _ := playFaked(t, driverOf(game), rule)
	expect(t, res, result.Invalid, `"nothing reported shots`)

	game.Play = func(ctx context.Context, bot *funcs.Bot) error {
		bot.Recorder.Count(metric.Shots, bot.Now(), 0)
		return ping("udp")(ctx, bot)
	}
	res, _ = playFaked(t, driverOf(game), rule)
	expect(t, res, result.Pass)
}

func TestARuleOnACounterThatIsObservedProvesNothing(t *testing.T) {
	game := funcs.Game{Serve: serveEcho, Metrics: pingMetrics, Play: func(ctx context.Context, bot *funcs.Bot) error {
		bot.Recorder.Observe(metric.Shots, bot.Now(), 1)
		return ping("udp")(ctx, bot)
	}}
	res, _ := playFaked(t, driverOf(game), "thresholds=[shots.count == 0]")
	expect(t, res, result.Invalid, `"shots is a counter`)
}
