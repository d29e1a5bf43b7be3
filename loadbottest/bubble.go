package loadbottest

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/trial"
)

// inBubble is a driver whose games know that their goroutines can have a virtual clock.
type inBubble struct{ driver.Driver }

func (d inBubble) Prepare(settings driver.Settings) (driver.Game, error) {
	game, err := d.Driver.Prepare(settings)
	if err != nil {
		return nil, err
	}
	resolved := participant.Of(game)
	resolved.MayBubble = true
	return resolved, nil
}

type bubbledTest struct {
	trial.Test
	t *testing.T
}

// Run passes over its context, since one from outside would keep the bubble's clock from moving.
func (b bubbledTest) Run(_ context.Context, options run.Options) (res *result.Result, err error) {
	began := time.Now()
	err = inNewBubble(b.t, func(ctx context.Context) (err error) {
		res, err = b.Test.Run(ctx, options)
		return err
	})
	if res != nil { // What the run measured of the machine was by the bubble's clock.
		res.Cost.WallSeconds, res.Run.Started = time.Since(began).Seconds(), began
	}
	return res, err
}

func inNewBubble(t *testing.T, do func(context.Context) error) (err error) {
	t.Helper()
	returned, bubble := false, ""
	defer func() {
		switch value := recover(); {
		case value == nil:
		case !returned || !strings.Contains(fmt.Sprint(value), "deadlock"):
			panic(value)
		default:
			err = errors.Join(err, leakError(bubble))
		}
	}()
	synctest.Test(t, func(t *testing.T) {
		err = do(t.Context())
		time.Sleep(leakGrace) // The bubble's clock stops when this function returns.
		returned, bubble = true, bubbleOf(string(debug.Stack()))
	})
	return err
}
