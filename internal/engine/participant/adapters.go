package participant

import (
	"context"
	"errors"

	"github.com/loadbot-project/loadbot/driver"
)

// Of finds out what a driver's game can do.
func Of(game driver.Game) Game {
	if g, ok := game.(Game); ok {
		return g
	}
	return Cores{game}
}

// Cores is a game that keeps the rules of package driver.
type Cores struct{ driver.Game }

// Check hosts the game's own server, unless there is a target.
func (c Cores) Check(shape Shape) (Needs, error) {
	if len(shape.Targets) > 0 || shape.Matchmade {
		return Needs{}, nil
	}
	if _, ok := c.Game.(driver.Server); !ok {
		return Needs{}, errors.New("brings no server of its own: name one with --target HOST:PORT")
	}
	return Needs{Servers: Hosted}, nil
}

// Warnings returns the game's, if it has any.
func (c Cores) Warnings() []string {
	if warner, ok := c.Game.(interface{ Warnings() []string }); ok {
		return warner.Warnings()
	}
	return nil
}

// Start has nothing to start.
func (Cores) Start(context.Context, Run) ([]string, error) { return nil, nil }

// NewParticipant makes a bot.
func (c Cores) NewParticipant(config driver.BotConfig, _ Life) driver.Bot { return c.NewBot(config) }

// Host makes a match.
func (c Cores) Host(_ int, config driver.MatchConfig) (driver.Match, error) {
	return c.Game.(driver.Server).NewMatch(config), nil
}

// Scheduler is not called, since cores need none.
func (Cores) Scheduler(int) Scheduler { return nil }

// Systems names the parts of a tick, if the game does.
func (c Cores) Systems() []string {
	if profiled, ok := c.Game.(driver.Profiled); ok {
		return profiled.Systems()
	}
	return nil
}

// Stop has nothing to stop.
func (Cores) Stop() Findings { return Findings{} }
