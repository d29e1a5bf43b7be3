package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/result"
)

const loopback = "127.0.0.1"

func targeting(addrs ...string) string {
	return `target: ["` + strings.Join(addrs, `", "`) + "\"]\n"
}

func TestBotsAreDealtToTargets(t *testing.T) {
	for each, want := range map[int][3]int{0: {5, 5, 4}, 6: {6, 6, 2}, 7: {7, 7, 0}} {
		t.Run(fmt.Sprint(each), func(t *testing.T) {
			t.Parallel()
			testenv.Undisturbed(t, func(t *testenv.Attempt) {
				var servers [3]*echoServer
				var addrs []string
				for i := range servers {
					servers[i] = serveEcho(t, loopback, nil)
					addrs = append(addrs, servers[i].addr())
				}
				res := ran(t, prepared(t, &echo{}, realEcho+briefly+targeting(addrs...), fmt.Sprint("bots_per_target=", each)), Options{})
				expectVerdict(t, res, result.Pass, "")
				for i, server := range servers {
					var joined int64
					if figures := res.Targets[addrs[i]]; figures != nil {
						joined = figures.Metrics.Count("bots_joined")
					}
					if sockets := server.stop(); sockets != want[i] || joined != int64(want[i]) {
						t.Errorf("target %d saw %d sockets and is credited with %d bots, want %d", i, sockets, joined, want[i])
					}
				}
			})
		})
	}
}

func TestATargetByNameOrIPv6(t *testing.T) {
	for host, written := range map[string]string{loopback: "localhost", "::1": "::1"} {
		t.Run(written, func(t *testing.T) {
			t.Parallel()
			testenv.Undisturbed(t, func(t *testenv.Attempt) {
				addr := strings.Replace(serveEcho(t, host, nil).addr(), host, written, 1)
				expect(t, ran(t, prepared(t, &echo{}, realEcho+briefly+targeting(addr)), Options{}), "bots_joined.count == 14")
			})
		})
	}
}

func TestARejoinComesFromANewSocket(t *testing.T) {
	t.Parallel()
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		server := serveEcho(t, loopback, nil)
		res := ran(t, prepared(t, &echo{}, realEcho+"bots: 1\nduration: 1s\nstay: 100ms\nrejoin: true\n"+targeting(server.addr())), Options{})
		// The system may hand a port out again, but hardly every time.
		if sockets := server.stop(); sockets < 2 {
			t.Errorf("%v lives came from %d sockets", value(t, res, "bots_joined.count"), sockets)
		}
	})
}

func TestNoAnswerIsAnErrorThatNamesTheAddress(t *testing.T) {
	t.Parallel()
	mute, closed := serveEcho(t, loopback, func([]byte) bool { return false }), serveEcho(t, loopback, nil)
	closed.stop()
	for addr, want := range map[string]string{mute.addr(): "that UDP gets through", closed.addr(): "nothing is listening there"} {
		testenv.Undisturbed(t, func(t *testenv.Attempt) {
			// The run does not sit out its ramp, even if the first bot to fail never reached the target.
			ctx, stop := context.WithTimeout(t.Context(), 30*time.Second)
			defer stop()
			test := prepared(t, &echo{}, realEcho+"duration: 2h\n"+targeting(addr)+`groups:
  cut-off: {bots: 1, network: {loss: 100%}, join: {over: 0s, timeout: 50ms}}
  ramp: {bots: 900, join: {after: 100ms, over: 1h, timeout: 200ms}}`)
			_, err := test.Run(ctx, Options{})
			expectError(t, cmp.Or(ctx.Err(), err), "no answer from "+addr, want)
		})
	}
}

func TestOneDeadTargetAmongOthersIsNamed(t *testing.T) {
	t.Parallel()
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		alive, dead := serveEcho(t, loopback, nil), serveEcho(t, loopback, func([]byte) bool { return false })
		res := ran(t, prepared(t, &echo{}, realEcho+briefly+targeting(dead.addr(), alive.addr()), "join.timeout=1s"), Options{})
		expect(t, res, "bots_joined.count == 7", "bots_failed{target="+dead.addr()+"}.count == 7")
		named := slices.ContainsFunc(res.Warnings, func(w string) bool { return strings.Contains(w, "no answer from "+dead.addr()) })
		if res.Verdict == result.Pass || !named || len(res.WorstTargets) == 0 || res.WorstTargets[0].Target != dead.addr() {
			t.Errorf("verdict %s, warnings %q, worst targets %v", res.Verdict, res.Warnings, res.WorstTargets)
		}
	})
}

func TestATargetThatDiesDropsItsBots(t *testing.T) {
	t.Parallel()
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		server := serveEcho(t, loopback, func(packet []byte) bool { return packet[0] != echoBye })
		// It answers no goodbye, as if it had collapsed in the run's last moment.
		res := ran(t, prepared(t, &echo{}, realEcho+briefly+"client: {timeout: 500ms}\n"+targeting(server.addr())), Options{})
		expect(t, res, "bots_dropped.count == 14", "rtt.count > 0")
		if !res.Has(result.LostBots) {
			t.Errorf("the reasons are %v, want lost bots", res.Reasons)
		}
	})
}
