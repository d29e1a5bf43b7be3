// Package bots is a kit for drivers whose clients predict. It knows no game.
//
// On each frame, an [Accumulator] says how many steps are due. For each, a
// [Pilot] gives the keys to hold and a [Predictor] runs the input and keeps it
// until the server acknowledges it. On each snapshot, the Predictor reconciles
// and the [Pacer] sets the speed that feeds the Accumulator. A [ServerClock]
// tells which moment of the server's world to draw.
package bots
