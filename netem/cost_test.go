// Millions of packets on one goroutine: the race detector would only slow them.
//go:build !race

package netem_test

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/netem"
)

// everyModel lists networks that between them take every path through a link.
func everyModel(tb testing.TB) map[string]string {
	tb.Helper()
	specs := map[string]string{
		"tc":    "netem delay 50ms 10ms 25% loss state 1 20 rate 1mbit reorder 5% duplicate 2% corrupt 1% slot 1ms 5ms",
		"rtts":  longRecording(tb),
		"trace": writeFile(tb, tb.TempDir(), "cell.up", "3\n9\n9\n40\n"),
	}
	for _, preset := range networks.Presets() {
		specs[preset.Name] = preset.Name
	}
	return specs
}

// longRecording takes over 1.5 MB once it is read.
func longRecording(tb testing.TB) string {
	tb.Helper()
	var rtts strings.Builder
	for i := range 100_000 {
		fmt.Fprint(&rtts, 20+i%97, " ")
	}
	return recorded(tb, rtts.String(), "interval: 10ms")
}

// steadyTraffic returns a function that takes one more packet through a link
// and a queue, which have stopped growing.
func steadyTraffic(tb testing.TB, spec string) (step func()) {
	tb.Helper()
	link, queue, payload := uplink(tb, spec), netem.NewQueue[int](math.MaxInt), make([]byte, 32)
	for range 1000 {
		queue.Put(dueAt(0), 0, payload)
	}
	var now time.Duration
	step = func() {
		now += tick
		queue.Put(link.Send(now, len(payload)), 0, payload)
		for queue.Next() <= now {
			queue.Pop(now)
		}
	}
	for range 10_000 {
		step()
	}
	return step
}

func TestAPacketAllocatesNothing(t *testing.T) {
	for name, spec := range everyModel(t) {
		step := steadyTraffic(t, spec)
		// One run of many packets, as AllocsPerRun rounds its mean down.
		if allocations := testing.AllocsPerRun(3, func() {
			for range 5000 {
				step()
			}
		}); allocations > 0 {
			t.Errorf("%s: %v allocations for 5,000 packets", name, allocations)
		}
	}
}

func BenchmarkPacket(b *testing.B) {
	for name, spec := range everyModel(b) {
		b.Run(name, func(b *testing.B) {
			step := steadyTraffic(b, spec)
			b.ReportAllocs()
			for b.Loop() {
				step()
			}
		})
	}
}

// bytesPerBot is all that is allocated to give 10,000 bots links, and use them.
func bytesPerBot(n *networks.Network) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	links := make([][2]netem.Link, 10_000)
	for i := range links {
		links[i][0], links[i][1] = n.Links(uint64(i))
		for at := range time.Duration(10) {
			links[i][at%2].Send(at*tick, 32)
		}
	}
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc-before.TotalAlloc) / float64(len(links))
}

func TestTenThousandBotsShareOneRecording(t *testing.T) {
	if with, without := bytesPerBot(parse(t, longRecording(t))), bytesPerBot(parse(t, "perfect")); with > without+8 || with > 256 {
		t.Errorf("a bot's links take %.0f B with a recording, and %.0f B without", with, without)
	}
}

func BenchmarkTenThousandBotsOnOneRecording(b *testing.B) {
	n, perfect := parse(b, longRecording(b)), bytesPerBot(parse(b, "perfect"))
	var bytes float64
	for b.Loop() {
		bytes = bytesPerBot(n)
	}
	b.ReportMetric(bytes, "B/bot")
	b.ReportMetric(bytes/perfect, "x-perfect")
}
