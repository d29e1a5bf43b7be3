// Package aggregate sums up samples in forms that merge exactly, and in any order.
package aggregate

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
)

// Samples are held as whole steps: thousandths of the metric's unit, or units
// for a metric of whole numbers.
const (
	StepsPerUnit = 1000
	// MaxSteps is 19 hours in milliseconds. Larger samples are clamped to it.
	MaxSteps = 1<<36 - 1
)

// Precision is the number of significant digits of a histogram.
type Precision uint8

const (
	// Bare keeps count, minimum, maximum and sum, and no percentiles.
	Bare Precision = 0
	// Coarse is within 1% of the true value.
	Coarse Precision = 2
	// Fine is within 0.1%, and exact up to 2,047 steps.
	Fine Precision = 3
)

// octaveBits is the base 2 logarithm of the buckets from one power of two to
// the next, as HdrHistogram lays them out.
func (p Precision) octaveBits() int {
	if p == Fine {
		return 10
	}
	return 7
}

// bucket returns the index of the bucket that holds steps, and the base 2
// logarithm of its width.
func (p Precision) bucket(steps int64) (index, shift int) {
	octave := p.octaveBits()
	shift = max(bits.Len64(uint64(steps))-octave-1, 0)
	return shift<<octave + int(steps>>shift), shift
}

// lowest returns the least value in the bucket with this index.
func (p Precision) lowest(index int) int64 {
	octave := p.octaveBits()
	shift := max(index>>octave-1, 0)
	return int64(index-shift<<octave) << shift
}

// highest returns the greatest value that shares a bucket with steps.
func (p Precision) highest(steps int64) int64 {
	_, shift := p.bucket(steps)
	return steps | (1<<shift - 1)
}

// A Histogram is an HDR histogram that also knows its exact count, extremes
// and sum. Merging is exact, and gives the same result in any order.
type Histogram struct {
	Count, Sum, Min, Max int64
	// pending counts the samples of buckets first, first+1 and so on that are
	// not yet in Buckets. The library's dense histogram takes 200 kB and its
	// sparse one searches for every sample; this is small and takes one add.
	pending   []uint16
	first     int
	Precision Precision
	Buckets   *hdr.PackedHistogram
	// Clamped counts the samples that were out of range.
	Clamped int64
	// Bounds lists, in order, the values that RecordMany was given. A percentile
	// that falls on one is exact, and is not rounded up a second time.
	Bounds []int64
}

// Record adds a sample that ToSteps has rounded.
func (h *Histogram) Record(steps int64, clamped bool) {
	if clamped {
		h.Clamped++
	}
	if h.Count == 0 || steps < h.Min {
		h.Min = steps
	}
	h.Max = max(h.Max, steps)
	h.Count++
	h.Sum = addSaturating(h.Sum, steps)
	if h.Precision == Bare {
		return
	}
	index, _ := h.Precision.bucket(steps)
	if uint(index-h.first) >= uint(len(h.pending)) {
		h.widen(index)
	}
	n := &h.pending[index-h.first]
	*n++
	if *n == 0 {
		h.store(steps, math.MaxUint16+1)
	}
}

// RecordMany adds n samples that are known only to be at most steps, and to add up to sum.
func (h *Histogram) RecordMany(steps int64, clamped bool, n, sum int64) {
	many := Histogram{Count: n, Sum: sum, Min: steps, Max: steps, Precision: h.Precision}
	if clamped {
		many.Clamped = n
	}
	if h.Precision != Bare {
		many.store(steps, n)
		many.Bounds = []int64{steps}
	}
	h.Add(&many)
}

// widen makes pending reach index, in whole octaves so that it is rare.
func (h *Histogram) widen(index int) {
	octave := 1 << h.Precision.octaveBits()
	first := index &^ (octave - 1)
	end := first + octave
	if h.pending == nil {
		h.first = first
	}
	first, end = min(first, h.first), max(end, h.first+len(h.pending))
	wider := make([]uint16, end-first)
	copy(wider[h.first-first:], h.pending)
	h.pending, h.first = wider, first
}

func (h *Histogram) store(steps, n int64) {
	if h.Buckets == nil {
		h.Buckets = hdr.NewPacked(1, MaxSteps, int(h.Precision))
	}
	// It fails only out of range, and samples are clamped before they get here.
	_ = h.Buckets.RecordValues(steps, n)
}

// Flush moves the pending counts into Buckets.
func (h *Histogram) Flush() {
	if h.pending == nil {
		return // Others may be reading a flushed histogram.
	}
	for i, n := range h.pending {
		if n != 0 {
			h.store(h.Precision.lowest(h.first+i), int64(n))
		}
	}
	h.pending, h.first = nil, 0
}

// Add merges other into h, which takes other's precision if it is empty.
func (h *Histogram) Add(other *Histogram) {
	if other.Count == 0 {
		return
	}
	if h.Count == 0 {
		h.Min, h.Precision = other.Min, other.Precision
	}
	h.Min, h.Max = min(h.Min, other.Min), max(h.Max, other.Max)
	h.Count += other.Count
	h.Sum = addSaturating(h.Sum, other.Sum)
	h.Clamped += other.Clamped
	if other.Bounds != nil {
		h.Bounds = slices.Compact(slices.Sorted(slices.Values(slices.Concat(h.Bounds, other.Bounds))))
	}
	other.Flush()
	switch {
	case other.Buckets == nil:
	case h.Buckets == nil:
		h.Buckets = other.Buckets.Clone()
	default:
		h.Buckets.Merge(other.Buckets)
	}
}

// PerMillion is the denominator of a percentile's share, so that its rank is
// found in integers.
const PerMillion = 1_000_000

// Percentile returns the smallest value that at least share/PerMillion of the
// samples do not exceed. The library rounds the rank to the nearest, which can
// hide the worst sample of 60 from p99.
func (h *Histogram) Percentile(share int64) int64 {
	rank := h.Count/PerMillion*share + (h.Count%PerMillion*share+PerMillion-1)/PerMillion
	if rank <= 1 {
		return h.Min
	}
	for lowest, n := range h.Buckets.ForEachBucket {
		rank -= n
		if rank <= 0 {
			return h.topOf(lowest)
		}
	}
	return h.Max
}

// topOf returns the greatest sample that the bucket which begins at lowest may hold.
func (h *Histogram) topOf(lowest int64) int64 {
	top := min(h.Precision.highest(lowest), h.Max)
	for _, bound := range slices.Backward(h.Bounds) {
		if lowest <= bound && bound <= top {
			return bound
		}
	}
	return top
}

// Decode sets h's buckets from their V2 encoding, and checks them against
// h's count and extremes.
func (h *Histogram) Decode(encoded string) error {
	buckets, err := hdr.DecodePacked([]byte(encoded))
	if err != nil {
		return err
	}
	digits := buckets.SignificantFigures()
	switch {
	case digits != int64(Coarse) && digits != int64(Fine),
		buckets.LowestTrackableValue() != 1, buckets.HighestTrackableValue() != MaxSteps:
		return fmt.Errorf("it has a range or precision that loadbot does not write")
	case buckets.TotalCount() != h.Count:
		return fmt.Errorf("it holds %d samples, but count is %d", buckets.TotalCount(), h.Count)
	case Precision(digits).highest(buckets.Min()) != Precision(digits).highest(h.Min),
		buckets.Max() != Precision(digits).highest(h.Max):
		return fmt.Errorf("it does not run from min to max")
	}
	h.Buckets, h.Precision = buckets, Precision(digits)
	return nil
}

// addSaturating adds two numbers that are not negative.
func addSaturating(a, b int64) int64 {
	return int64(min(uint64(a)+uint64(b), math.MaxInt64))
}

// ToSteps rounds a sample to steps, and tells whether it was out of range.
func ToSteps(value float64, whole bool) (steps int64, clamped bool) {
	if !whole {
		// The conversion forbids a fused multiply-add, which some CPUs round differently.
		value = float64(value * StepsPerUnit)
	}
	switch value += 0.5; {
	case value >= MaxSteps+1:
		return MaxSteps, true
	case value >= 0:
		return int64(value), false
	}
	return 0, true
}
