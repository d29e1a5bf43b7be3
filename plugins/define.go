// Package plugins lets you script loadbot's bots in Go. Describe each
// behaviour with Define, pass them to Serve in main, and name the program in
// a profile:
//
//	behaviour: {command: [./my-plugin], name: camper, params: {range: 20}}
//
// Package play has the views that a behaviour sees and the plans that it makes.
package plugins

import (
	"math/rand/v2"

	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/behaviour"
)

// A Definition is a behaviour with its name and parameters. Define makes one.
type Definition = behaviour.Definition

// A Factory makes the behaviour of one life of one bot. A run repeats exactly
// if the behaviour takes all its randomness from rng and shares nothing that
// changes. Different bots' factories and behaviours are called concurrently.
type Factory = func(rng *rand.Rand) play.Behaviour

// Define describes a behaviour. Before a run, prepare is called for each group
// of bots that uses it, to look up names in the game's schema. An error from
// prepare refuses the run.
//
// P is a struct with a field for each parameter: a bool, int, float64, string,
// time.Duration, play.Duration or play.Range, or a slice, string-keyed map or
// struct of those. A pointer is nil when the parameter is left out. These tags
// describe a field, with values spelt as in a profile:
//
//	key       its name in the profile; required
//	help      what it means
//	default   its value when left out
//	min, max  its limits
//	choices   the only texts allowed, with commas between
//
// Define panics if P breaks these rules.
func Define[P any](name, description string, prepare func(game play.Schema, params P) (Factory, error)) Definition {
	return behaviour.Define(name, description, prepare)
}

// ParamErrorf returns an error for a prepare function that blames a parameter,
// so that the user is told its line. The path is dotted, and counts lists from
// 0: "steps.2.hold".
func ParamErrorf(path, format string, args ...any) error {
	return behaviour.ParamErrorf(path, format, args...)
}

// Func is a play.Behaviour that is only a function.
type Func = behaviour.Func
