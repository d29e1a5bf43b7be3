// Stroll is loadbot with one more driver, for a tiny game in which each player
// walks along a line.
package main

import (
	"errors"

	"github.com/loadbot-project/loadbot"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
)

func main() { loadbot.Main(stroll{}) }

type stroll struct{}

func (stroll) Name() string { return "stroll" }

func (stroll) Prepare(settings driver.Settings) (driver.Game, error) {
	g := &game{Speed: 5, server: settings.Server}
	if err := settings.Options.Decode(g); err != nil {
		return nil, err
	}
	if g.Speed <= 0 {
		return nil, errors.New("options.speed: must be more than 0")
	}
	return g, nil
}

type game struct {
	Speed  float64 `key:"speed" help:"how fast players walk, in metres a second"`
	server driver.ServerSettings
}

func (*game) Schema() play.Schema {
	return play.Schema{Game: "stroll", Dimensions: play.Dimensions{X: true}, Kinds: []string{"player"}}
}

func (*game) Metrics() metric.Set {
	return metric.Set{
		Standard: []metric.ID{
			metric.InputQueueDelay, metric.InputsSent, metric.InputsLate, metric.Snapshots, metric.Corrections, metric.CorrectionDistance,
		},
		OwnCauses: []metric.ID{metric.Corrections}, // this game tells no causes apart
	}
}

// walk is the whole of the rules, for client and server alike. A position
// counts strides, and a direction is -1, 0 or 1.
func walk(_ int64, position *int32, direction *int8) { *position += int32(*direction) }

func (g *game) metres(strides int32) float64 {
	return float64(strides) * g.Speed * g.server.Tick.Seconds()
}
