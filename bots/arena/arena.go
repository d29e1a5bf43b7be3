// Package arena is the client of loadbot's own shooter.
//
// Each bot is a whole client. It joins, predicts its player, replays its
// inputs when the server disagrees, dilates time to keep the server fed, and
// shoots at what it sees in the past. It measures from the journal in each
// snapshot, never from the server's memory. docs/arena/netcode.md explains the loop.
package arena

import (
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/tally"
)

// Client is the driver.Game of the arena. It has no settings, since its bots
// learn the rules from their server.
type Client struct{}

// NewBot returns a bot that begins to join at config.Start.
func (Client) NewBot(config driver.BotConfig) driver.Bot { return newBot(config, game.Step) }

// Metrics lists what the bots record.
func (Client) Metrics() metric.Set {
	return metric.Set{Standard: append(tally.Metrics(),
		metric.CorrectionDistance, metric.ReplayDepth, metric.InputLatency, metric.RTT, metric.SnapshotGap,
		metric.Dilation, metric.BufferTarget, metric.InputLead, metric.InputWindow, metric.InputSize, metric.SnapshotSize,
		metric.TickTime, metric.TickLateness, metric.MatchTicks, metric.TickOverruns,
		metric.InputsSent, metric.Snapshots, metric.Corrections, metric.Resyncs,
		metric.Shots, metric.HitsPredicted, metric.HitsDenied, metric.PacketsRejected, metric.JournalOverflow,
	)}
}

// The indexes of the schema's stats. A cooldown for each ability follows them.
const (
	statHealth = iota
	statAmmo
	statReloading
	statShielded
	statCooldowns

	statCount = statCooldowns + game.AbilityCount
)

// The indexes of the schema's events.
const (
	eventHurt = iota
	eventDied
	eventSpawned
	eventEnemySeen
	eventHit
	eventKilled
)

// Schema names what behaviours see and do. Its buttons are in the order of
// game.Buttons, and its kinds in that of game.Kind.
func (Client) Schema() play.Schema {
	schema := play.Schema{
		Game:       "arena",
		Dimensions: play.Dimensions{X: true, Y: true, Z: true},
		Buttons:    []string{"fire", "jump", "reload"},
		Stats:      []string{statHealth: "health", statAmmo: "ammo", statReloading: "reloading", statShielded: "shielded"},
		Events: []string{
			eventHurt: "hurt", eventDied: "died", eventSpawned: "spawned",
			eventEnemySeen: "enemy_seen", eventHit: "hit", eventKilled: "killed",
		},
		Kinds: []string{"player", "objective", "door", "platform", "rocket"},
	}
	for _, ability := range game.Abilities {
		schema.Buttons = append(schema.Buttons, ability.Name)
		schema.Stats = append(schema.Stats, ability.Name+"_cooldown")
	}
	return schema
}
