//go:build unix

package pluginhost_test

import (
	"fmt"
	"testing"
)

// BenchmarkPluginCost runs 1,200 skirmish bots in process and through a Go
// plugin, by turns. It reports the CPU time of a bot's tick in each, with the
// server's and the plugin's, and their ratio, which on the real clock should
// be at most 1.35.
func BenchmarkPluginCost(b *testing.B) {
	for _, c := range []struct{ clock, transport, duration string }{{"real", "vnet", "10s"}, {"virtual", "direct", "20s"}} {
		b.Run(c.clock, func(b *testing.B) {
			cpuSeconds, botTicks := map[bool]float64{}, map[bool]float64{}
			for b.Loop() {
				for _, process := range []bool{false, true} {
					s := start(b, fmt.Sprintf("behaviour: {name: skirmish, process: %t}", process), "run",
						"--bots", "1200", "--clock", c.clock, "--transport", c.transport, "--duration", c.duration).exits(0)
					cost := s.result().Cost
					cpuSeconds[process] += cost.CPUSeconds
					botTicks[process] += float64(cost.BotTicks)
					if process && c.clock == "real" {
						b.ReportMetric(100*s.figure("plans_late.ratio"), "late-plans-%")
					}
					if c.clock == "real" && s.figure("frames_late.ratio") > 0.01 {
						b.Logf("the machine was too busy for the ratio to mean much: %.0f%% of frames were late", 100*s.figure("frames_late.ratio"))
					}
				}
			}
			inside, outside := cpuSeconds[false]/botTicks[false], cpuSeconds[true]/botTicks[true]
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(inside*1e9, "in-process-ns/bot-tick")
			b.ReportMetric(outside*1e9, "plugin-ns/bot-tick")
			b.ReportMetric(outside/inside, "x-in-process")
		})
	}
}
