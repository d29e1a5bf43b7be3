package wire

import (
	"testing"

	"pgregory.net/rapid"
)

func TestRecentAgreesWithASet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		newest := rapid.Int64Range(-3000, 3000).Draw(t, "start")
		recent, set := RecentAfter(newest), map[int64]bool{}
		steps := rapid.SampledFrom([]int64{-RecentMax, 1 - RecentMax, -64, -2, -1, 0, 1, 2, 64, RecentMax - 1, RecentMax, RecentMax + 1})
		for _, step := range rapid.SliceOfN(steps, 50, 200).Draw(t, "steps") {
			n := newest + step
			remembered := step > -RecentMax
			if has, added := recent.Has(n), recent.Add(n); has != (remembered && set[n]) || added != (remembered && !set[n]) {
				t.Fatalf("for %d, with %d the newest: Has is %v and Add is %v", n, newest, has, added)
			}
			set[n], newest = true, max(newest, n)
		}
	})
}
