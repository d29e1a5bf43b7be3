package deadline

import (
	"math"
	"slices"
	"testing"
	"time"
)

func TestValuesComeOutByTheirLatestDeadlines(t *testing.T) {
	var q Queue[int]
	var entries [5]Entry[int]
	for i, at := range []time.Duration{30, 10, 50, 20, 40} {
		q.Add(&entries[i], i, at)
	}
	q.Move(&entries[1], 45)
	q.Move(&entries[2], 5)
	q.Remove(&entries[0])
	var got []int
	for q.Next() != math.MaxInt64 {
		got = append(got, q.First())
		q.Remove(&entries[q.First()])
	}
	if want := []int{2, 3, 4, 1}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
