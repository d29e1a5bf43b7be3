// Package drivers lists the drivers that ship with loadbot, and pairs the two
// halves of the arena, which never import each other.
package drivers

import (
	"errors"
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/bots/arena"
	"github.com/loadbot-project/loadbot/bots/exec"
	"github.com/loadbot-project/loadbot/bots/script"
	"github.com/loadbot-project/loadbot/bots/teeworlds"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
	"github.com/loadbot-project/loadbot/server"
)

// Shipped returns arena, teeworlds, exec and script.
func Shipped() []driver.Driver {
	return []driver.Driver{arenaDriver{}, teeworlds.Driver, exec.Driver, script.Driver}
}

type arenaDriver struct{}

type arenaGame struct {
	arena.Client
	*server.Server
}

func (arenaDriver) Name() string { return "arena" }

func (arenaDriver) Prepare(settings driver.Settings) (driver.Game, error) {
	var noOptions struct{}
	embedded, err := server.New(settings.Server)
	if err = errors.Join(settings.Options.Decode(&noOptions), err); err != nil {
		return nil, err
	}
	game := participant.Of(arenaGame{Server: embedded})
	game.Warnings = timeoutWarnings(settings.Server)
	return game, nil
}

func (arenaGame) Unused(key, _ string, client driver.ClientSettings) string {
	if key == "client.buffer_decay" && client.Pacer != driver.Decay {
		return fmt.Sprintf("it steers the pacer decay, and client.pacer is %s", client.Pacer)
	}
	if key == "client.tolerance" {
		return "the arena's state is whole numbers, and is compared exactly"
	}
	return ""
}

func timeoutWarnings(settings driver.ServerSettings) []string {
	longest := wire.LongestSilence(settings.Timeout, settings.Tick)
	if longest == settings.Timeout {
		return nil
	}
	return []string{fmt.Sprintf("server.timeout acts as %s, and client.timeout as no more: the arena cannot resume after over %s silent ticks",
		units.FormatDuration(longest.Round(time.Second)), units.Number(wire.SilentTicksMax))}
}
