// Package behaviour holds what loadbot and its Go plugins must agree on: how
// a behaviour is defined, how its parameters are read, and how it is seeded.
package behaviour

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"time"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/config"
)

// A Factory makes the behaviour of one life of one bot.
type Factory = func(rng *rand.Rand) play.Behaviour

// A Description is what a user can be told about a behaviour.
type Description struct {
	Name   string       `json:"name"`
	Help   string       `json:"description"`
	Params []config.Key `json:"params"`
}

// A Definition is a behaviour written in Go.
type Definition struct {
	description Description
	params      reflect.Type
	prepare     func(play.Schema, *config.Value, time.Duration) (Factory, error)
}

// Define implements plugins.Define.
func Define[P any](name, help string, prepare func(play.Schema, P) (Factory, error)) Definition {
	params, err := paramsOf(reflect.TypeFor[P]())
	if err != nil {
		panic(fmt.Sprintf("behaviour %s: %v", name, err))
	}
	return Definition{
		description: Description{Name: name, Help: help, Params: params},
		params:      reflect.TypeFor[P](),
		prepare: func(schema play.Schema, given *config.Value, tick time.Duration) (Factory, error) {
			var decoded P
			if err := Decode(given, tick, func(d *config.Decoder, v *config.Value) { d.Struct(&decoded, v, "") }); err != nil {
				return nil, err
			}
			return prepare(schema, decoded)
		},
	}
}

// Describe tells the behaviour's name and parameters.
func (d Definition) Describe() Description { return d.description }

// ParamsType is the struct whose tags declare d's parameters, and the keys within them.
func ParamsType(d Definition) reflect.Type { return d.params }

// Prepare checks the parameters of one group. A *ParamError names the culprit.
func (d Definition) Prepare(schema play.Schema, params *config.Value, tick time.Duration) (Factory, error) {
	return d.prepare(schema, params, tick)
}

// Random returns the stream of the bot with this seed.
func Random(seed uint64) *rand.Rand {
	const stream = 0x62656861766f7572 // any constant but those of the bot's other streams
	return rand.New(rand.NewPCG(seed, stream))
}

// Func implements plugins.Func.
type Func func(view *play.View, plan *play.Plan)

// Plan calls f.
func (f Func) Plan(view *play.View, plan *play.Plan) { f(view, plan) }
