// The race detector empties pools at random, which multiplies what is allocated.
//go:build !race

package setup

import (
	"runtime"
	"testing"
)

func TestATableTakesMemoryOnlyForTheRowsThatItKeeps(t *testing.T) {
	for shape, bytesPerByte := range map[string]uint64{"long": 2, "blank": 1, "wide": 60} {
		text := []byte(shapes[shape](1 << 20))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := parseTable(text, nil, 9)
		runtime.ReadMemStats(&after)
		if took := after.TotalAlloc - before.TotalAlloc; err != nil || took > bytesPerByte<<20 {
			t.Errorf("a %s file of 1 MiB took %d bytes (%v)", shape, took, err)
		}
	}
}
