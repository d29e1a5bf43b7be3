package result

import (
	"fmt"
	"math"
	"math/bits"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
)

// Samples are held as whole steps: thousandths of the metric's unit, or units
// for a metric of whole numbers.
const (
	stepsPerUnit = 1000
	// maxSteps is 19 hours in milliseconds. Larger samples are clamped to it.
	maxSteps = 1<<36 - 1
)

// precision is the number of significant digits of a histogram.
type precision uint8

const (
	// bare keeps count, minimum, maximum and sum, and no percentiles.
	bare precision = 0
	// coarse is within 1% of the true value.
	coarse precision = 2
	// fine is within 0.1%, and exact up to 2,047 steps.
	fine precision = 3
)

// octaveBits is the base 2 logarithm of the buckets from one power of two to
// the next, as HdrHistogram lays them out.
func (p precision) octaveBits() int {
	if p == fine {
		return 10
	}
	return 7
}

// bucket returns the index of the bucket that holds steps, and the base 2
// logarithm of its width.
func (p precision) bucket(steps int64) (index, shift int) {
	octave := p.octaveBits()
	shift = max(bits.Len64(uint64(steps))-octave-1, 0)
	return shift<<octave + int(steps>>shift), shift
}

// lowest returns the least value in the bucket with this index.
func (p precision) lowest(index int) int64 {
	octave := p.octaveBits()
	shift := max(index>>octave-1, 0)
	return int64(index-shift<<octave) << shift
}

// highest returns the greatest value that shares a bucket with steps.
func (p precision) highest(steps int64) int64 {
	_, shift := p.bucket(steps)
	return steps | (1<<shift - 1)
}

// A histogram is an HDR histogram that also knows its exact count, extremes
// and sum. Merging is exact, and gives the same result in any order.
type histogram struct {
	count, sum, min, max int64
	// pending counts the samples of buckets first, first+1 and so on that are
	// not yet in buckets. The library's dense histogram takes 200 kB and its
	// sparse one searches for every sample; this is small and takes one add.
	pending   []uint16
	first     int
	precision precision
	buckets   *hdr.PackedHistogram
	// clamped counts the samples that were out of range.
	clamped int64
}

func (h *histogram) record(steps int64, clamped bool) {
	if clamped {
		h.clamped++
	}
	if h.count == 0 || steps < h.min {
		h.min = steps
	}
	h.max = max(h.max, steps)
	h.count++
	h.sum = addSaturating(h.sum, steps)
	if h.precision == bare {
		return
	}
	index, _ := h.precision.bucket(steps)
	if uint(index-h.first) >= uint(len(h.pending)) {
		h.widen(index)
	}
	n := &h.pending[index-h.first]
	if *n++; *n == 0 {
		h.store(steps, math.MaxUint16+1)
	}
}

// widen makes pending reach index, in whole octaves so that it is rare.
func (h *histogram) widen(index int) {
	octave := 1 << h.precision.octaveBits()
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

func (h *histogram) store(steps, n int64) {
	if h.buckets == nil {
		h.buckets = hdr.NewPacked(1, maxSteps, int(h.precision))
	}
	// It fails only out of range, and samples are clamped before they get here.
	_ = h.buckets.RecordValues(steps, n)
}

// settle moves the pending counts into buckets.
func (h *histogram) settle() {
	if h.pending == nil {
		return // Others may be reading a settled histogram.
	}
	for i, n := range h.pending {
		if n != 0 {
			h.store(h.precision.lowest(h.first+i), int64(n))
		}
	}
	h.pending, h.first = nil, 0
}

// add merges other into h, which takes other's precision if it is empty.
func (h *histogram) add(other *histogram) {
	if other.count == 0 {
		return
	}
	if h.count == 0 {
		h.min, h.precision = other.min, other.precision
	}
	h.min, h.max = min(h.min, other.min), max(h.max, other.max)
	h.count += other.count
	h.sum = addSaturating(h.sum, other.sum)
	h.clamped += other.clamped
	other.settle()
	switch {
	case other.buckets == nil:
	case h.buckets == nil:
		h.buckets = other.buckets.Clone()
	default:
		h.buckets.Merge(other.buckets)
	}
}

// perMillion is the denominator of a percentile's share, so that its rank is
// found in integers.
const perMillion = 1_000_000

// percentile returns the smallest value that at least share/perMillion of the
// samples do not exceed. The library rounds the rank to the nearest, which can
// hide the worst sample of 60 from p99.
func (h *histogram) percentile(share int64) int64 {
	rank := h.count/perMillion*share + (h.count%perMillion*share+perMillion-1)/perMillion
	if rank <= 1 {
		return h.min
	}
	for lowest, n := range h.buckets.ForEachBucket {
		if rank -= n; rank <= 0 {
			return min(h.precision.highest(lowest), h.max)
		}
	}
	return h.max
}

// decode sets h's buckets from their V2 encoding, and checks them against
// h's count and extremes.
func (h *histogram) decode(encoded string) error {
	buckets, err := hdr.DecodePacked([]byte(encoded))
	if err != nil {
		return err
	}
	digits := buckets.SignificantFigures()
	switch {
	case digits != int64(coarse) && digits != int64(fine),
		buckets.LowestTrackableValue() != 1, buckets.HighestTrackableValue() != maxSteps:
		return fmt.Errorf("it has a range or precision that loadbot does not write")
	case buckets.TotalCount() != h.count:
		return fmt.Errorf("it holds %d samples, but count is %d", buckets.TotalCount(), h.count)
	case precision(digits).highest(buckets.Min()) != precision(digits).highest(h.min),
		buckets.Max() != precision(digits).highest(h.max):
		return fmt.Errorf("it does not run from min to max")
	}
	h.buckets, h.precision = buckets, precision(digits)
	return nil
}

// addSaturating adds two numbers that are not negative.
func addSaturating(a, b int64) int64 {
	return int64(min(uint64(a)+uint64(b), math.MaxInt64))
}
