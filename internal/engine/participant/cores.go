package participant

import (
	"context"

	"github.com/loadbot-project/loadbot/driver"
)

// cores are the bots of a game that keeps the rules of package driver. They have nothing to start or stop.
type cores struct{ game driver.Game }

func (cores) Fit(plan *Plan) error { return plan.NeedServer() }

func (cores) Start(context.Context, Run) {}

func (c cores) NewParticipant(config driver.BotConfig, _ Life) driver.Bot {
	return c.game.NewBot(config)
}

func (cores) Findings() Findings { return Findings{} }

func (cores) Stop() {}
