package funcs_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	plans "github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/funcs"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/run/explain"
)

func TestAFunctionsPositionsReachItsStory(t *testing.T) {
	walk := func(ctx context.Context, bot *funcs.Bot) error {
		go func() {
			for tracker := plans.NewTracker(bot.Track); ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
				tracker.Predicted(bot.Now(), plans.Vec{X: 7})
			}
		}()
		return ping("udp")(ctx, bot)
	}
	test, err := prepare(driverOf(funcs.Game{Serve: serveEcho, Play: walk, Metrics: pingMetrics}), "network.loss=10%")
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		defer time.Sleep(time.Second)
		res, err := test.Run(t.Context(), run.Options{Record: true})
		if err != nil {
			t.Fatal(err)
		}
		s, err := explain.TellRecorded(&res.WorstBots[0], explain.Request{Saved: res, Until: 2 * time.Second})
		if err != nil {
			t.Fatal(err)
		}
		if places := s.Tracks.Predicted; len(places) < 18 || places[0].Position[0] != 7 {
			t.Errorf("the player's track is %v", places)
		}
	})
}
