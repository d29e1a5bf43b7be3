package aggregate

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"time"
)

// maxReading bounds a gauge's readings either side of 0, in its unit.
const maxReading = 9e15

// A Gauge sums up readings of a level over time. Readings are in steps, times
// in milliseconds, and the sums have no bound, so merging is exact.
type Gauge struct {
	Count, Min, Max int64
	// Last is the greatest of the readings at lastAt.
	Last, lastAt int64
	// sums are those of a least-squares line, indexed by the constants below.
	sums [4]big.Int
}

const (
	sumV = iota
	sumT
	sumTT
	sumTV
)

// Record adds a reading, which must be a number. One out of range counts as the nearest in it.
func (g *Gauge) Record(at time.Duration, value float64) {
	steps, ms := int64(math.Round(min(max(value, -maxReading), maxReading)*StepsPerUnit)), at.Milliseconds()
	one := Gauge{Count: 1, Min: steps, Max: steps, Last: steps, lastAt: ms}
	v, t := one.sums[sumV].SetInt64(steps), one.sums[sumT].SetInt64(ms)
	one.sums[sumTT].Mul(t, t)
	one.sums[sumTV].Mul(t, v)
	g.Add(&one)
}

// Add merges other into g.
func (g *Gauge) Add(other *Gauge) {
	switch {
	case other.Count == 0:
		return
	case g.Count == 0:
		g.Min, g.Max, g.Last, g.lastAt = other.Min, other.Max, other.Last, other.lastAt
	case other.lastAt > g.lastAt, other.lastAt == g.lastAt && other.Last > g.Last:
		g.Last, g.lastAt = other.Last, other.lastAt
	}
	g.Count, g.Min, g.Max = g.Count+other.Count, min(g.Min, other.Min), max(g.Max, other.Max)
	for i := range g.sums {
		g.sums[i].Add(&g.sums[i], &other.sums[i])
	}
}

// Mean is in the gauge's unit, and needs a reading.
func (g *Gauge) Mean() float64 { return quotient(&g.sums[sumV], big.NewInt(g.Count)) }

// Growth is the slope of the fitted line, in the gauge's unit a minute. It
// needs readings at two times.
func (g *Gauge) Growth() (float64, bool) {
	// spread is Count² times the covariance of time and x.
	spread := func(sumTX, sumX int) *big.Int {
		n := big.NewInt(g.Count)
		return n.Sub(n.Mul(n, &g.sums[sumTX]), new(big.Int).Mul(&g.sums[sumT], &g.sums[sumX]))
	}
	rise, run := spread(sumTV, sumV), spread(sumTT, sumT)
	if run.Sign() <= 0 {
		return 0, false
	}
	return quotient(rise.Mul(rise, big.NewInt(time.Minute.Milliseconds())), run), true
}

func quotient(steps, divisor *big.Int) float64 {
	value, _ := new(big.Rat).SetFrac(steps, divisor.Mul(divisor, big.NewInt(StepsPerUnit))).Float64()
	return value
}

// Encode writes g's integers as text, since JSON's readers round numbers this large.
func (g *Gauge) Encode() string {
	return fmt.Sprint(g.Count, g.Min, g.Max, g.Last, g.lastAt, &g.sums[sumV], &g.sums[sumT], &g.sums[sumTT], &g.sums[sumTV])
}

// Decode reads what Encode wrote of a gauge with readings.
func (g *Gauge) Decode(text string) error {
	// This is more than Encode writes, and keeps every figure finite.
	const maxBytes = 280
	_, err := fmt.Sscan(text[:min(len(text), maxBytes)],
		&g.Count, &g.Min, &g.Max, &g.Last, &g.lastAt, &g.sums[sumV], &g.sums[sumT], &g.sums[sumTT], &g.sums[sumTV])
	if err != nil || len(text) > maxBytes || g.Count <= 0 || g.Last < g.Min || g.Last > g.Max {
		return errors.New("a gauge's readings are damaged")
	}
	return nil
}
