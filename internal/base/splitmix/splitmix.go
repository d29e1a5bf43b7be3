// Package splitmix is the SplitMix64 generator, from which seeds are derived.
package splitmix

// Golden is 2^64 divided by the golden ratio.
const Golden = 0x9e3779b97f4a7c15

// Mix is one step, whose every output bit depends on every input bit.
func Mix(x uint64) uint64 {
	x += Golden
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Nth is number n, from 0, of the stream that starts at seed.
func Nth(seed, n uint64) uint64 { return Mix(seed + n*Golden) }
