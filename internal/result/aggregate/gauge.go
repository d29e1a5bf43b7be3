package aggregate

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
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
	// byLoad has the same readings again, if their loads are known.
	byLoad map[Load]*Gauge
}

// A Load stands for what a server carried when it was read. Only readings with the same load can show a growth.
type Load int64

const (
	// UnknownLoad is that of a gauge whose readings are all compared.
	UnknownLoad Load = 0
	// ChangingLoad is that of a reading which is compared with no other.
	ChangingLoad Load = -1
)

const (
	sumV = iota
	sumT
	sumTT
	sumTV
)

// Record adds a reading, which must be a number. One out of range counts as the nearest in it.
func (g *Gauge) Record(at time.Duration, value float64, load Load) {
	steps, ms := int64(math.Round(min(max(value, -maxReading), maxReading)*StepsPerUnit)), at.Milliseconds()
	one := Gauge{Count: 1, Min: steps, Max: steps, Last: steps, lastAt: ms}
	v, t := one.sums[sumV].SetInt64(steps), one.sums[sumT].SetInt64(ms)
	one.sums[sumTT].Mul(t, t)
	one.sums[sumTV].Mul(t, v)
	g.Add(&one)
	if load != UnknownLoad {
		g.under(load).Add(&one)
	}
}

func (g *Gauge) under(load Load) *Gauge {
	if g.byLoad == nil {
		g.byLoad = map[Load]*Gauge{}
	}
	if g.byLoad[load] == nil {
		g.byLoad[load] = new(Gauge)
	}
	return g.byLoad[load]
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
	for load, part := range other.byLoad {
		g.under(load).Add(part)
	}
}

// Mean is in the gauge's unit, and needs a reading.
func (g *Gauge) Mean() float64 {
	return inUnit(new(big.Rat).SetFrac(&g.sums[sumV], big.NewInt(g.Count)))
}

// Growth is the slope of the fitted line, in the gauge's unit a minute. Each load has
// a line of its own, all with that one slope. It needs readings of one load at two times.
func (g *Gauge) Growth() (float64, bool) {
	parts := g.byLoad
	if parts == nil {
		parts = map[Load]*Gauge{UnknownLoad: g}
	}
	var rise, run big.Rat
	for load, part := range parts {
		if load != ChangingLoad {
			rise.Add(&rise, part.spread(sumTV, sumV))
			run.Add(&run, part.spread(sumTT, sumT))
		}
	}
	if run.Sign() <= 0 {
		return 0, false
	}
	rise.Mul(&rise, big.NewRat(time.Minute.Milliseconds(), 1))
	return inUnit(rise.Quo(&rise, &run)), true
}

// spread is Count times the covariance of time and x.
func (g *Gauge) spread(sumTX, sumX int) *big.Rat {
	ofMeans := new(big.Rat).SetFrac(new(big.Int).Mul(&g.sums[sumT], &g.sums[sumX]), big.NewInt(g.Count))
	return ofMeans.Sub(new(big.Rat).SetInt(&g.sums[sumTX]), ofMeans)
}

func inUnit(steps *big.Rat) float64 {
	value, _ := steps.Quo(steps, big.NewRat(StepsPerUnit, 1)).Float64()
	return value
}

// Encode writes g's integers as text, since JSON's readers round numbers this large. Those of each load follow, as in ";LOAD:…".
func (g *Gauge) Encode() string {
	parts := []string{fmt.Sprint(g.Count, g.Min, g.Max, g.Last, g.lastAt, &g.sums[sumV], &g.sums[sumT], &g.sums[sumTT], &g.sums[sumTV])}
	for _, load := range slices.Sorted(maps.Keys(g.byLoad)) {
		parts = append(parts, fmt.Sprintf("%d:%s", load, g.byLoad[load].Encode()))
	}
	return strings.Join(parts, ";")
}

var errDamagedGauge = errors.New("a gauge's readings are damaged")

// Decode reads what Encode wrote of a gauge with readings.
func (g *Gauge) Decode(text string) error {
	parts := strings.Split(text, ";")
	for _, part := range parts[1:] {
		name, integers, _ := strings.Cut(part, ":")
		load, err := strconv.ParseInt(name, 10, 64)
		if err != nil || g.under(Load(load)).decodeIntegers(integers) != nil {
			return errDamagedGauge
		}
	}
	return g.decodeIntegers(parts[0])
}

func (g *Gauge) decodeIntegers(text string) error {
	// This is more than Encode writes, and keeps every figure finite.
	const maxBytes = 280
	_, err := fmt.Sscan(text[:min(len(text), maxBytes)],
		&g.Count, &g.Min, &g.Max, &g.Last, &g.lastAt, &g.sums[sumV], &g.sums[sumT], &g.sums[sumTT], &g.sums[sumTV])
	if err != nil || len(text) > maxBytes || g.Count <= 0 || g.Last < g.Min || g.Last > g.Max {
		return errDamagedGauge
	}
	return nil
}
