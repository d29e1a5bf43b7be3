package play

import "time"

// A Sighting is where a bot had something at one time. Sightings let its story be played back.
type Sighting struct {
	At       time.Duration
	Of       Subject
	Position Vec
	// Miss leads to a Confirmed position from the one that was first predicted.
	Miss Vec
	// ID tells which Ally or Other it is.
	ID EntityID
}

// A Subject is what a Sighting is of.
type Subject uint8

// The subjects.
const (
	// Predicted is the player as its screen showed it.
	Predicted Subject = iota
	// Confirmed is where the server put the player, after the input that was taken at that time.
	Confirmed
	// Mispredicted is where a correction found the player, and Corrected is where it left the player.
	Mispredicted
	Corrected
	// Ally is an entity of the player's team as the screen showed it, and Other is any other.
	Ally
	Other
)
