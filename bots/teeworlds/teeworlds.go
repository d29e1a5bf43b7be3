// Package teeworlds is a driver for unmodified servers of Teeworlds 0.7, and
// for others that speak its protocol. Its bots play, but predict nothing.
package teeworlds

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

// Driver is the driver named teeworlds.
var Driver driver.Driver = teeworlds{}

const (
	tick        = 20 * time.Millisecond
	maxPassword = 128
	// timeout is how long both ends of the game wait.
	timeout = 10 * time.Second
)

type teeworlds struct{}

func (teeworlds) Name() string { return "teeworlds" }

type game struct {
	Password    string        `key:"password" help:"the server's password, if it has one"`
	InputMargin time.Duration `key:"input_margin" default:"10ms" max:"1s" help:"how long before its tick an input should reach the server, on average"`
	DownloadMap bool          `key:"download_map" default:"true" help:"whether a bot downloads the map while it joins, to carry positions forward"`
}

func (teeworlds) Prepare(settings driver.Settings) (driver.Game, error) {
	g := new(game)
	if err := settings.Options.Decode(g); err != nil {
		return nil, err
	}
	switch {
	case len(g.Password) > maxPassword:
		return nil, fmt.Errorf("options.password: may have up to %d bytes", maxPassword)
	case strings.ContainsRune(g.Password, 0):
		return nil, errors.New("options.password: cannot contain a zero byte")
	}
	resolved := participant.Of(g)
	resolved.Timeout = timeout
	return resolved, nil
}

func (*game) Unused(key, _ string, _ driver.ClientSettings) string {
	switch key {
	case "behaviour", "client.timeout", "client.render_rate", "client.clock_drift", "client.pause.for", "client.pause.every", "client.pause.at",
		"server.tick", "server.match_size":
		return ""
	}
	return "these bots keep to the game's own netcode, which options.input_margin steers, and the server has its own settings"
}

// The buttons and events, in the schema's order.
const (
	buttonFire play.Buttons = 1 << iota
	buttonJump
	buttonHook
)

const (
	eventHurt = iota
	eventDied
	eventSpawned
	eventEnemySeen
	eventKilled
)

func (*game) Schema() play.Schema {
	return play.Schema{
		Game:       Driver.Name(),
		Dimensions: play.Dimensions{X: true, Z: true},
		Buttons:    []string{"fire", "jump", "hook"},
		Stats:      []string{"health", "armour", "ammo"},
		Events:     []string{"hurt", "died", "spawned", "enemy_seen", "killed"},
		Kinds:      []string{"player"},
	}
}

// The driver's own metrics, in the order of Metrics.
var (
	inputsTimed       = metric.Custom(0)
	snapshotParts     = metric.Custom(1)
	snapshotsRejected = metric.Custom(2)
	botsSpectating    = metric.Custom(3)
	kills             = metric.Custom(4)
)

func (*game) Metrics() metric.Set {
	return metric.Set{
		Standard: []metric.ID{
			metric.InputQueueDelay, metric.InputLatency, metric.RTT, metric.SnapshotGap, metric.InputSize, metric.SnapshotSize,
			metric.InputsSent, metric.InputsLate, metric.Snapshots, metric.PacketsRejected,
		},
		Custom: []metric.Definition{
			{Name: "inputs_timed", Kind: metric.Counter, Base: "inputs_sent", Worse: metric.Lower,
				Help: "inputs whose arrival the server reported"},
			{Name: "snapshot_parts", Kind: metric.Distribution, Unit: "parts", Whole: true, Worse: metric.Higher,
				Help: "the messages that one snapshot was split into"},
			{Name: "snapshots_rejected", Kind: metric.Counter, Worse: metric.Higher, Causes: []string{"checksum", "no_base", "malformed"},
				Help: "snapshots that arrived and could not be used"},
			{Name: "bots_spectating", Kind: metric.Counter, Base: "bots_started", Worse: metric.Higher,
				Help: "bots that the server made spectators, as it does beyond sv_player_slots"},
			{Name: "kills", Kind: metric.Counter, Help: "other players killed by bots"},
		},
	}
}
