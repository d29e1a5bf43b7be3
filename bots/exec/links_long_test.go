//go:build long && linux

package exec

import (
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
)

const linksProfile = "testdata/links/profile.yaml"

// acting returns the setting that has the client perform acts, with this server.
func acting(host, port string, acts ...string) string {
	return fmt.Sprintf("options.command=[python3, client.py, %q, %q, %s]", host, port, strings.Join(acts, ", "))
}

func onBothClocks(t *testing.T, test func(tb testing.TB, clock string)) {
	t.Helper()
	testenv.Program(t, "python3")
	t.Run("virtual", func(t *testing.T) { test(t, "clock=virtual") })
	t.Run("real", func(t *testing.T) { testenv.Undisturbed(t, func(t *testenv.Attempt) { test(t, "clock=real") }) })
}

// wantFault runs a profile that must be invalid for a reason with all of these words.
func wantFault(tb testing.TB, settings []string, words ...string) {
	tb.Helper()
	test, err := drivertest.Prepare(Driver, linksProfile, settings...)
	if err != nil {
		tb.Fatal(err)
	}
	res, err := test.Run(tb.Context(), run.Options{})
	if res == nil {
		tb.Error(err)
		return
	}
	faults := strings.Join(res.Run.Faults, "\n")
	if res.Verdict != result.Invalid || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(faults, word) }) {
		tb.Errorf("the verdict is %s with the faults %q, want %q", res.Verdict, faults, words)
	}
}

func TestEverySocketCrossesTheLink(t *testing.T) {
	onBothClocks(t, func(tb testing.TB, clock string) {
		tb.Helper()
		r := drivertest.Run(tb, Driver, linksProfile, clock, acting("{target_host}", "{target_port}", "itself", "called", "refused", "familyless", "everywhere"))
		r.Want("bots_dropped.count", 0, 0)
		r.Want("echo{cause=linked}.count", 18, 18)
		r.Want("echo{cause=linked}.min", 79, 85)
		r.Want("echo{cause=own}.count", 2, 2)
		r.Want("echo{cause=own}.max", 0, 39)
		r.Want("echo{cause=unreached}.count", 1, 1)
		r.Want("echo{cause=refused}.count", 1, 1)
		if r.Links != linksAll || len(r.Flows) != 5 || len(r.Run.Faults) > 0 {
			tb.Errorf("the links are %q, the flows %v and the faults %q", r.Links, r.Flows, r.Run.Faults)
		}
	})
}

func TestRedirectedRunsRepeat(t *testing.T) {
	testenv.Program(t, "python3")
	settings := []string{acting("{target_host}", "{target_port}", "everywhere"), "bots=2", "network={rtt: 80ms, jitter: 10ms}"}
	if first, again := runVirtual(t, linksProfile, settings...), runVirtual(t, linksProfile, settings...); first.Digest != again.Digest {
		t.Errorf("the digests are %s and %s", first.Digest, again.Digest)
	}
}

func TestADirectDestinationStaysOffTheLink(t *testing.T) {
	testenv.Program(t, "python3")
	for _, links := range []string{linksAll, linksAddress} {
		r := drivertest.Run(t, Driver, linksProfile, "clock=real", acting("{target_host}", "{target_port}", "connected"), "options.direct=[localhost]", "options.links="+links)
		r.Want("echo.p50", 0, 39)
		if len(r.Flows) != 1 || len(r.Run.Faults) > 0 {
			t.Errorf("links %s: the flows are %v and the faults %q", links, r.Flows, r.Run.Faults)
		}
	}
}

func TestOnlyAllowedHostsAreReachedOverTheLink(t *testing.T) {
	testenv.Program(t, "python3")
	if !isolated(t) {
		return
	}
	// These addresses can be bound, and yet are on no interface, so they pass for other machines'.
	if output, err := exec.Command("ip", "route", "add", "local", "10.77.0.0/24", "dev", "lo").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for _, address := range []string{"10.77.0.2:7777", "10.77.0.3:7777"} {
		socket, err := net.ListenPacket("udp", address)
		if err != nil {
			t.Fatal(err)
		}
		defer socket.Close()
		go func() {
			packet := make([]byte, 99)
			for n, from, err := socket.ReadFrom(packet); err == nil; n, from, err = socket.ReadFrom(packet) {
				_, _ = socket.WriteTo(packet[:n], from) // the client sees what goes wrong
			}
		}()
	}
	r := drivertest.Run(t, Driver, linksProfile, "clock=real", "duration=2s", acting("{target_host}", "{target_port}", "elsewhere"), "allow_targets=[10.77.0.2]")
	r.Want("echo{cause=allowed}.min", 79, 200)
	r.Want("echo{cause=foreign}.min", 0, 39)
	r.WantNote("reached 10.77.0.3:7777 over UDP directly")
}

func TestANetworksBroadcastsStayOffTheLink(t *testing.T) {
	testenv.Program(t, "python3")
	if !isolated(t) {
		return
	}
	if output, err := exec.Command("ip", "address", "add", "10.78.0.1/24", "dev", "lo").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	r := drivertest.Run(t, Driver, linksProfile, "clock=real", "duration=2s", acting("{target_host}", "{target_port}", "broadcast"), "allow_targets=[10.78.0.0/24]")
	r.Want("bots_dropped.count", 0, 0)
	if len(r.Flows) != 1 || len(r.Run.Faults) > 0 {
		t.Errorf("the flows are %v and the faults %q", r.Flows, r.Run.Faults)
	}
}

func TestAMatchThatBeginsJustBeforeTheEndProvesNothing(t *testing.T) {
	testenv.Program(t, "python3")
	for duration, want := range map[string]result.Verdict{"4s": result.Invalid, "6s": result.Pass} {
		r := drivertest.Run(t, Driver, linksProfile, acting("{host}", "{port}", "latecomer"), "options.playing_when=Race started", "duration="+duration)
		if r.Verdict != want || want == result.Invalid && !strings.Contains(r.Run.Unplayed, "began only") {
			t.Errorf("in %s the verdict is %s, for %q", duration, r.Verdict, r.Reasons)
		}
	}
}

func TestNoBurstIsLost(t *testing.T) {
	testenv.Program(t, "python3")
	r := runVirtual(t, linksProfile, acting("{host}", "{port}", "burst"), "network=perfect", "duration=1s")
	r.Want("echo{cause=burst}.count", 1000, 1000)
}

func TestThousandsOfDestinationsMeetTheLimit(t *testing.T) {
	onBothClocks(t, func(tb testing.TB, clock string) {
		tb.Helper()
		wantFault(tb, []string{clock, acting("{host}", "{port}", "browse"), "duration=20s"}, "more than 512 destinations", "server browser")
	})
}

func TestTrafficThatGoesRoundTheLinkIsFound(t *testing.T) {
	for act, words := range map[string]string{
		"connected": "over UDP that did not", "streaming": "over TCP that did not", "unconnected": "kept getting datagrams", "same_socket": "kept reporting rtt",
	} {
		t.Run(act, func(t *testing.T) {
			onBothClocks(t, func(tb testing.TB, clock string) {
				tb.Helper()
				wantFault(tb, []string{clock, acting("{host}", "{port}", act), "options.links=address", "duration=20s"}, "bot 0 went round its link", words)
			})
		})
	}
}

func TestIdleSocketsAreNoWayRound(t *testing.T) {
	testenv.Program(t, "python3")
	runVirtual(t, linksProfile, acting("{host}", "{port}", "idle", "itself"), "options.links=address", "duration=10s").Want("rtt.min", 79, 81)
}

// buildBatch returns the settings that have batch.c play both ends.
func buildBatch(tb testing.TB) []string {
	tb.Helper()
	program := filepath.Join(tb.TempDir(), "batch")
	if output, err := exec.Command(testenv.Program(tb, "cc"), "-D_GNU_SOURCE", "-O2", "-Wall", "-Wextra", "-Werror", "-o", program, "testdata/links/batch.c").CombinedOutput(); err != nil {
		tb.Fatalf("%v: %s", err, output)
	}
	return []string{fmt.Sprintf(`options.command=[%q, "{target_port}"]`, program), fmt.Sprintf(`options.server=[%q, "{port}", serve]`, program), `options.ready_when=""`}
}

func TestBatchesOfDatagramsCrossTheLink(t *testing.T) {
	settings := buildBatch(t)
	onBothClocks(t, func(tb testing.TB, clock string) {
		tb.Helper()
		r := drivertest.Run(tb, Driver, linksProfile, append(settings, clock, "duration=1s")...)
		r.Want("bots_dropped.count", 0, 0)
		r.Want("rtt.min", 79, 85)
	})
}

// BenchmarkLinks gives the CPU time of a datagram, in loadbot and in programs that do nothing else, with each kind of links.
func BenchmarkLinks(b *testing.B) {
	settings := append(buildBatch(b), "clock=real", "bots=8", "network={rtt: 4ms}", "duration=1s")
	cpu, packets := map[string]float64{}, map[string]float64{}
	for b.Loop() {
		for _, links := range []string{linksAll, linksAddress, linksAddress, linksAll} {
			_, used := measure(func() {
				r := drivertest.Run(b, Driver, linksProfile, append(settings, "options.links="+links)...)
				packets[links] += float64(r.Flows[0].Packets)
			})
			cpu[links] += used
		}
	}
	each := func(links string) float64 { return cpu[links] / packets[links] * 1e6 }
	b.ReportMetric(each(linksAll), "all-µs/packet")
	b.ReportMetric(each(linksAddress), "address-µs/packet")
	b.ReportMetric(each(linksAll)/each(linksAddress), "ratio")
}
