package networks_test

import (
	"fmt"
	"testing"

	_ "github.com/loadbot-project/loadbot/internal/networks/tc/shell" // reads scripts of tc commands
)

func TestReportsGiveTheirFigures(t *testing.T) {
	for name, want := range map[string]string{
		"irtt.txt":                              "irtt: 5 of 6, 40.1ms 56.8ms 62.1ms in 6s",
		"irtt-microseconds.txt":                 "irtt: 1 of 1, 850µs 850µs 850µs in 1s",
		"tcping.txt":                            "tcping: 3 of 5, 40ms 50ms 60ms in 5s",
		"tcping-windows.txt":                    "tcping: 3 of 4, 40ms 50ms 60ms in 4s",
		"fping-loop.txt":                        "fping: 4 of 5, 40ms 85ms 200ms in 5s",
		"fping-old-gap.txt":                     "fping: 4 of 5, 40ms 85ms 200ms in 5s",
		"fping-C.txt":                           "fping: 4 of 5, 40ms 85ms 200ms in 5s",
		"psping-tcp.txt":                        "psping: 4 of 5, 40ms 85ms 200ms in 5s",
		"psping-icmp.txt":                       "psping: 4 of 5, 40ms 85ms 200ms in 5s",
		"mtr-report.txt":                        "mtr: 97 of 100, 80ms 90ms 140ms in 0s",
		"winmtr.txt":                            "winmtr: 97 of 100, 80ms 90ms 140ms in 0s",
		"pingplotter.csv":                       "pingplotter: 5 of 5, 40ms 42ms 44ms in 12s",
		"avg-min-max-mdev.csv":                  "table: 3 of 3, 40ms 50ms 60ms in 15s",
		"loss-column.csv":                       "table: 4 of 4, 40ms 50ms 60ms in 40s",
		"status-column.csv":                     "table: 3 of 4, 40ms 50ms 60ms in 4s",
		"minute-stamps.csv":                     "table: 3 of 3, 40ms 50ms 60ms in 3m0s",
		"two-hosts.csv, host: game.example.com": "table: 3 of 3, 88ms 90ms 92ms in 3s",
		"two-hosts-ping.txt, host: 203.0.113.7": "ping: 2 of 2, 90ms 90ms 90ms in 2s",

		"tc-one-line.sh":      "tc: {delay: 80ms, jitter: 10ms, loss: 2%}",
		"tc-show.txt":         "tc-show: {delay: 80ms, jitter: 10ms, loss: 2%}",
		"tc-script.sh":        "tc: {delay: 80ms, loss: 2%, rate: 1Mbit, overhead: 14B, bucket: 4096B, queue: 54096B}",
		"tc-steps.sh":         "tc: {delay: 50ms, events: [{from: 10s, until: 20s, delay: 200ms}, {from: 20s, delay: 80ms}]}",
		"unreal.ini":          "unreal: {delay: 100ms, jitter: 20ms, loss: 5%, keep_order: true}",
		"unreal-lag-only.ini": "unreal: {delay: 100ms}",
		"tc-steps.sh, base: '{loss: 1%, events: [{mtu: 99}]}', rtt: 2ms, events: [{loss: 2%}]": "tc: {loss: 1%, rtt: 2ms, events: [{mtu: 99}, {from: 10s, until: 20s, delay: 200ms}, {from: 20s, delay: 80ms}, {loss: 2%}]}",
	} {
		n := parse(t, "{recording: testdata/"+name+"}")
		got := n.String()
		if r := n.Recording.Figures; r.Sent > 0 {
			got = fmt.Sprintf("%d of %d, %v %v %v in %v", r.Replies, r.Sent, r.Min, r.Mean, r.Max, n.Recording.Length)
		}
		got = n.Recording.Format + ": " + got
		if got != want {
			t.Errorf("%s is\n%s, want\n%s", name, got, want)
		}
		checkSound(t, n)
	}
	refused(t, "testdata/two-hosts.csv", `choose "192.0.2.1" or "game.example.com"`)
	refused(t, "testdata/two-hosts-ping.txt", `choose "192.0.2.1" or "203.0.113.7"`)
	refused(t, "{recording: testdata/irtt.txt, format: mtr}", "found no hops")
	refused(t, "{recording: testdata/irtt.txt, format: irt}", `did you mean "irtt"?`)
	refused(t, "{recording: testdata/unreal.ini, offset: 1s}", "there is none to replay")
}
