package engine

import "github.com/loadbot-project/loadbot/internal/base/splitmix"

// A purpose names one of a run's random streams. Each has its own, so that
// changing a pacer does not change the weather that it is judged in. The
// values are part of every digest.
type purpose uint64

const (
	forBot purpose = iota + 1
	forBehaviour
	forLink
	forPhase
	forMatch
	forSecret
	forWait
)

// derive returns the seed of one stream, for one life of one bot or match.
func derive(seed uint64, p purpose, number, life int) uint64 {
	for _, part := range [...]uint64{uint64(p), uint64(number), uint64(life)} {
		seed = splitmix.Mix(splitmix.Mix(seed) ^ part)
	}
	return seed
}
