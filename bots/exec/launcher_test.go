package exec

import (
	"testing"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/driver"
)

// A wrapper is a user's driver that passes on all that package driver names.
type wrapper struct{ driver.Driver }

func (w wrapper) Prepare(settings driver.Settings) (driver.Game, error) {
	game, err := w.Driver.Prepare(settings)
	launcher, _ := game.(driver.Launcher)
	return struct {
		driver.Game
		driver.Launcher
	}{game, launcher}, err
}

func TestAUsersDriverMayWrapThisOne(t *testing.T) {
	t.Parallel()
	r := drivertest.Run(t, wrapper{Driver}, "", brief(script("command", "join", "wait"), script("server", "say ready", "serve {address}"), "options.ready_when=ready", "network={rtt: 100ms}")...)
	r.Want("bots_joined.count", 2, 2)
	r.Want("bots_dropped.count", 0, 0)
	r.Want("rtt.min", 100-slack, 2000)
}
