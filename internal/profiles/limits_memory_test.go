// The race detector empties pools at random, which multiplies what is allocated.
//go:build !race

package profiles

import (
	"runtime"
	"testing"
)

// The bytes allocated in all bound the memory, and unlike the time they do not
// depend on the machine. BenchmarkRefusal gives the time.
func TestLimitsAreRefusedCheaply(t *testing.T) {
	for _, c := range pastLimits {
		t.Run(c.label, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := loadFile(t, c.name, c.text)
			runtime.ReadMemStats(&after)
			assertFaults(t, err, c.want)
			if used := after.TotalAlloc - before.TotalAlloc; used > 200e6 {
				t.Errorf("allocated %d MB", used/1e6)
			}
		})
	}
}
