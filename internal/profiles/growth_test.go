package profiles

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/config/environment"
)

// shapes are the ways in which a profile can grow, each near a limit at 1,000.
var shapes = []struct {
	name string
	text func(n int) string
}{
	{"groups", func(n int) string {
		return "groups:\n" + each(n, "  g%d: {bots: 1, network: {rtt: 1%[1]dms}, client: {window: 9}}\n")
	}},
	{"groups with warnings and anchors", func(n int) string {
		return each(10*n, "x-%d: 1\n") + "rejoin: true\nbots: 1\ngroups:\n" + each(n, "  g%d: {}\n")
	}},
	{"inherited params", func(n int) string {
		return "bots: 1\nbehaviour: {params: {" + each(10*n, "p%d: 1,") + "}}\ngroups:\n" + each(n, "  g%d: {}\n")
	}},
	{"inherited events", func(n int) string {
		return "bots: 1\nnetwork: {events: [" + each(n, "{from: 1%dms, loss: 1%%},") + "]}\ngroups:\n" + each(n, "  g%d: {}\n")
	}},
	{"chained networks", func(n int) string {
		text := "networks:\n  n0: lan\n"
		for i := range 5 * n {
			text += fmt.Sprintf("  n%d: {base: n%d}\n", i+1, i)
		}
		return text
	}},
	{"phases", func(n int) string { return "phases:\n" + each(8*n, "  p%d: {from: 1s}\n") }},
	{"rules", func(n int) string { return "thresholds:\n" + each(10*n, "  - rtt.p99 < %dms\n") }},
	{"targets", func(n int) string { return "target:\n" + each(12*n, "  - h%d.test:1\n") }},
	{"JSON keys", func(n int) string { return `{"options": {` + each(16*n, `"k%d": 1,`) + "}}" }},
	{"TOML tables", func(n int) string { return each(10*n, "[options.t%d]\na = 1\n") }},
}

// BenchmarkGrowth loads and prints each shape at an eighth of its size and in
// full. In linear time, "growth" is near 1; in quadratic time it is near 8.
func BenchmarkGrowth(b *testing.B) {
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			var perByte [2]float64
			texts := [2]string{shape.text(125), shape.text(1000)}
			for b.Loop() {
				for i, text := range texts {
					start := time.Now()
					p, err := Load(Request{Name: "-", Stdin: strings.NewReader(text), Environment: environment.Values, Overrides: set("client.window=5")})
					if err != nil {
						b.Fatal(err)
					}
					resolved(b, p)
					perByte[i] += time.Since(start).Seconds() / float64(len(text))
				}
			}
			b.ReportMetric(perByte[1]/perByte[0], "growth")
		})
	}
}
