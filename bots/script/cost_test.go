//go:build unix

package script

import (
	goruntime "runtime"
	"syscall"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/run"
)

const costBots = 400

// BenchmarkBot plays the same game from Go and from a script, over UDP on the real clock. The server is in the process, and in both figures.
func BenchmarkBot(b *testing.B) {
	for b.Loop() {
		goCPU, goBytes := cost(b, "groups={all: {bots: 400}}")
		scriptCPU, scriptBytes := cost(b, "groups={all: {bots: 400, driver: script, options: {script: "+skater+"}}}")
		b.ReportMetric(goCPU, "go-µs/bot-tick")
		b.ReportMetric(scriptCPU, "script-µs/bot-tick")
		b.ReportMetric(scriptCPU/goCPU, "script/go")
		b.ReportMetric(goBytes/1e3, "go-kB/bot")
		b.ReportMetric(scriptBytes/1e3, "script-kB/bot")
	}
}

// cost gives the CPU time of a bot-tick in microseconds, and the most live memory that a bot took.
func cost(b *testing.B, groups string) (micros, bytes float64) {
	b.Helper()
	test, err := drivertest.Prepare(onSkate, "", groups, "clock=real", "transport=udp", "join.over=1s", "warmup=0s", "duration=6s", "behaviour=hold-keys", "network={rtt: 60ms}")
	if err != nil {
		b.Fatal(err)
	}
	goruntime.GC()
	before, most, began := liveBytes(), int64(0), cpuTime(b)
	r, err := test.Run(b.Context(), run.Options{Progress: func(record.Progress) { most = max(most, liveBytes()) }})
	if err != nil {
		b.Fatal(err)
	}
	took := cpuTime(b) - began
	ticks, err := rule.Value(r.WithLeftOut(), "inputs_sent.count")
	if err != nil {
		b.Fatal(err)
	}
	b.Log(r.Verdict, r.Reasons)
	return float64(took.Microseconds()) / ticks, float64(most-before) / costBots
}

func cpuTime(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
