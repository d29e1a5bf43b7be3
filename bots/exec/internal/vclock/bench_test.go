//go:build linux

package vclock

import (
	"testing"
	"time"
)

// BenchmarkHandOver times one turn of a program that does nothing but sleep, on a Core and off one.
func BenchmarkHandOver(b *testing.B) {
	sleeper := build(b, writeFile(b, "sleeper.c", "#include <unistd.h>\nint main() { for (;;) usleep(1000); }"))
	perTurn := func(core *Core) float64 {
		const turns = 20_000
		s := start(b, Config{}, sleeper)
		s.on = core
		if core != nil {
			core.Enter()
			defer core.Leave()
		}
		s.mustRunUntil(b, time.Second)
		began := time.Now()
		s.mustRunUntil(b, time.Second+turns*time.Millisecond)
		return float64(time.Since(began).Microseconds()) / turns
	}
	for b.Loop() {
		on, off := perTurn(new(Core)), perTurn(nil)
		b.ReportMetric(on, "µs/turn")
		b.ReportMetric(on/off, "x-any-core")
	}
}
