// Stroll is loadbot with one more driver, for a tiny game in which each player
// walks along a line.
package main

import (
	"errors"

	"github.com/loadbot-project/loadbot"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/play"
)

func main() { loadbot.Main(stroll{}) }

type stroll struct{}

func (stroll) Name() string { return "stroll" }

func (stroll) Prepare(settings driver.Settings) (driver.Game, error) {
	options := struct {
		Speed float64 `key:"speed" help:"how fast players walk, in metres a second"`
	}{Speed: 5}
	err := settings.Options.Decode(&options)
	if err != nil {
		return nil, err
	}
	if options.Speed <= 0 {
		return nil, errors.New("options.speed: must be more than 0")
	}
	g := &game{stride: options.Speed * settings.Server.Tick.Seconds(), server: settings.Server}
	g.Game, err = g.newBots(settings)
	return g, err
}

// A game adds a schema and a server to its bots.
type game struct {
	driver.Game
	stride float64
	server driver.ServerSettings
}

func (*game) Schema() play.Schema {
	return play.Schema{Game: "stroll", Dimensions: play.Dimensions{X: true}, Kinds: []string{"player"}}
}

// walk is the whole of the rules, for client and server alike. A position
// is in metres, and a direction is -1, 0 or 1.
func (g *game) walk(position float64, direction int8) float64 {
	return position + float64(direction)*g.stride
}
