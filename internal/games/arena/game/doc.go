// Package game is the arena shooter: the rules that client and server share,
// and the server's world of entities, components and systems.
//
// All state is integers, so a client's prediction is exact on every CPU.
// Components (components.go) hold state and change nothing. Systems
// (system_*.go) keep no state, run in the order of [Systems], and never call
// each other. The rest is pure functions, of which [Step] moves a player on
// both sides.
package game
