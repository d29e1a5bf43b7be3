package exec

import (
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/play"
)

// lookaheadMax is how soon a plan may answer a view.
const lookaheadMax = play.PlanDelay

// outlook tells how far a client may run ahead of the run's clock. Nothing new reaches it sooner than the
// lookahead after its cause. Of what is under way, only the gateway's datagrams do so before undisturbed.
//
// What no bot can foresee, such as the end of one that has failed, reaches the client up to a lookahead late.
func (c *client) outlook(now time.Duration) (lookahead, undisturbed time.Duration) {
	if len(c.group.options.Direct) > 0 { // It may talk to another of the programs by no link.
		return 0, now
	}
	lookahead, undisturbed = lookaheadMax, driver.Never
	for _, b := range c.lives {
		lookahead = min(lookahead, b.life.Path.LeastDelayDown())
		undisturbed = min(undisturbed, b.life.Path.NextStream(), b.nextOrder(now))
	}
	return lookahead, undisturbed
}

// nextOrder is the earliest that the bot expects to give its client a start, a plan or a stop.
func (b *bot) nextOrder(now time.Duration) time.Duration {
	switch {
	case b.status.State > driver.Playing || b.stopAt != driver.Never || b.life.Limit() <= now:
		return driver.Never
	case b.leaveAt != driver.Never:
		return now
	}
	return min(b.answerAt, b.life.Limit())
}

// expect notes a bot's newest life, which its client must not run past the start of.
func (g *game) expect(b *bot) {
	g.mu.Lock()
	defer g.mu.Unlock()
	block := b.block()
	if g.lives[block] == nil {
		g.lives[block] = map[int]*bot{}
	}
	g.lives[block][b.config.Number] = b
}

// gatewayFor returns that of the client which will play a bot, or a new one if that has yet to be started.
func (g *game) gatewayFor(b *bot) (*gateway, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if c := g.clients[b.block()]; c.takesMore() {
		return c.gateway, nil
	}
	return newGateway()
}
