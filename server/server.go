// Package server is the authoritative server of the arena shooter.
//
// A gate proves that a stranger's address is real. A match seats players,
// queues their inputs, runs the game's systems on a fixed tick, and sends each
// player snapshots with a journal of what it did with their inputs. Both are
// cores in the sense of package driver.
package server

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/tally"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

const (
	queueMax = 1024
	// snapshotEveryMax lets the journal outlast a few lost snapshots.
	snapshotEveryMax = wire.JournalMax / 8
)

// A Server makes the gates and matches of one set of rules. It implements
// driver.Server, driver.Gatekeeper and driver.Profiled.
type Server struct {
	settings driver.ServerSettings
	rules    *game.Rules
}

// New checks the settings against the arena's limits.
func New(settings driver.ServerSettings) (*Server, error) {
	mapID := slices.Index(game.MapNames[:], settings.Map)
	var unknownMap error
	if mapID < 0 {
		unknownMap = fmt.Errorf("server.map: the arena has no map %q; use %s", settings.Map, strings.Join(game.MapNames[:], " or "))
	}
	err := errors.Join(
		unknownMap,
		withinLimit("match_size", int64(settings.MatchSize), game.SeatsMax, "players"),
		withinLimit("max_queue", int64(settings.MaxQueue), queueMax, "inputs"),
		withinLimit("snapshot_every", int64(settings.SnapshotEvery), snapshotEveryMax, "ticks"),
		withinLimit("max_rewind", int64((settings.MaxRewind+settings.Tick-1)/settings.Tick), game.RewindTicksMax, "ticks"),
	)
	if err != nil {
		return nil, err
	}
	return &Server{settings, game.NewRules(game.Settings{
		Tick: settings.Tick, Seats: settings.MatchSize, Map: game.MapID(mapID),
		MaxRewind: settings.MaxRewind, Damage: settings.Damage,
	})}, nil
}

func withinLimit(key string, value, limit int64, unit string) error {
	if value <= limit {
		return nil
	}
	return fmt.Errorf("server.%s: %d %s is past the arena's limit; use %d or fewer", key, value, unit, limit)
}

// NewMatch returns an empty match.
func (s *Server) NewMatch(config driver.MatchConfig) driver.Match { return newMatch(s, config) }

// NewGate returns a gate for the matches that share its secret.
func (s *Server) NewGate(config driver.GateConfig) driver.Gate { return newGate(config) }

// Systems names the parts of a tick, in order.
func (s *Server) Systems() []string {
	names := []string{"inputs"}
	for _, system := range game.Systems {
		names = append(names, system.Name)
	}
	return append(names, "snapshots")
}

// The indexes in Systems.
const (
	inputsSystem = iota
	firstGameSystem
	snapshotsSystem = firstGameSystem + len(game.Systems)
)

// ServerMetrics lists what gates and matches record.
func (s *Server) ServerMetrics() metric.Set {
	return metric.Set{Standard: append(tally.Metrics(),
		metric.SnapshotSize, metric.BotsJoined, metric.BotsDropped, metric.PacketsRejected)}
}
