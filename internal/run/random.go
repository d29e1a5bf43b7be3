package run

import "time"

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
)

// derive returns the seed of one stream, for one life of one bot or match.
func derive(seed uint64, p purpose, number, life int) uint64 {
	for _, part := range [...]uint64{uint64(p), uint64(number), uint64(life)} {
		seed = mix(mix(seed) ^ part)
	}
	return seed
}

// golden is 2^64 divided by the golden ratio.
const golden = 0x9e3779b97f4a7c15

// mix is one step of SplitMix64, whose every output bit depends on every input bit.
func mix(x uint64) uint64 {
	x += golden
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// phase maps a random number to a time within the period.
func phase(random uint64, period time.Duration) time.Duration {
	return time.Duration((random >> 32) * uint64(period) >> 32)
}
