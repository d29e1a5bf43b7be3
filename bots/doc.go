// Package bots makes clients that predict. It knows no game.
//
// [NewGame] makes whole bots from a game's [Rules] and a [Codec]. Each plays a
// [Client], which a driver with a handshake of its own can use directly.
//
// The parts serve a client that needs more, as the arena's does. On each frame,
// an [Accumulator] says how many steps are due. For each, a
// [Pilot] gives the keys to hold and a [Predictor] runs the input and keeps it
// until the server acknowledges it. On each snapshot, the Predictor reconciles
// and the [Pacer] sets the speed that feeds the Accumulator. A [ServerClock]
// tells which moment of the server's world to draw.
package bots
