package netem

import (
	"math"

	"github.com/loadbot-project/loadbot/internal/base/splitmix"
)

// A purpose names one of a link's random streams. A draw is a hash of the
// seed, the purpose and the packet's number, so a link carries no generators,
// and no setting can shift the draws of another. The values are part of every
// saved digest: add new ones at the end.
type purpose uint64

const (
	forDirection purpose = iota
	forRange
	forOffset
	forStagger
	forLoss
	forLossState
	forEventLoss
	forEventLossState
	forRecordedLoss
	forDuplicate
	forCorrupt
	forCorruptBit
	forReorder
	forJitter
	forJitterRepeat
	forCopyJitter
	forSlot
	forSeed
	forExtraLoss
	forSpread
)

// hash is the nth number of the stream that a seed has for a purpose.
func hash(seed uint64, p purpose, n uint64) uint64 {
	return splitmix.Nth(splitmix.Nth(seed, uint64(p)), n)
}

// uniform is hash as a number strictly between 0 and 1.
func uniform(seed uint64, p purpose, n uint64) float64 {
	return (float64(hash(seed, p, n)>>12) + 0.5) / (1 << 52)
}

// A Distribution is the shape of jitter.
type Distribution uint8

// The shapes.
const (
	Uniform Distribution = iota
	Normal
	Pareto
	ParetoNormal
	Heavy
)

const (
	// tcTail is where the tables that tc loads end, in units of jitter.
	tcTail = 4
	// heavyTail bounds the heavy distribution, which passes it once in 450,000 packets.
	heavyTail = 100
)

// quantile returns the deviation, in units of jitter, that the share u of
// packets stay below.
func (d Distribution) quantile(u float64) float64 {
	switch d {
	case Normal:
		return max(-tcTail, min(math.Sqrt2*math.Erfinv(2*u-1), tcTail))
	case Pareto:
		return min(pareto(u), tcTail)
	case ParetoNormal:
		return (Normal.quantile(u) + 3*Pareto.quantile(u)) / 4
	case Heavy:
		return min(pareto(u), heavyTail)
	default:
		return 2*u - 1
	}
}

// pareto has shape 3, and is centred on its mean and scaled as tc's is.
func pareto(u float64) float64 {
	return (1/math.Cbrt(1-u) - 1.5) * 4 / 3
}
