// Each test here fails for lack of an import.
package bare

import (
	"context"
	"testing"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/funcs"
	"github.com/loadbot-project/loadbot/loadbottest"
	"github.com/loadbot-project/loadbot/loadbottest/internal/linked"
)

func TestShippedDrivers(t *testing.T) {
	for _, d := range linked.Drivers {
		t.Run(d.Name(), func(t *testing.T) {
			loadbottest.Run(t, loadbottest.Config{Settings: []string{"driver=" + d.Name()}})
		})
	}
}

func TestPluginProcess(t *testing.T) {
	own := funcs.Driver("own", func(driver.Settings) (funcs.Game, error) {
		return funcs.Game{
			Serve: func(context.Context, *funcs.Server) error { return nil },
			Play:  func(context.Context, *funcs.Bot) error { return nil },
		}, nil
	})
	loadbottest.Run(t, loadbottest.Config{Driver: own, RealClock: true, Settings: []string{"behaviour.process=true"}})
}
